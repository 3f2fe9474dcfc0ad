#!/usr/bin/env bash
(($# > 0)) || exec systemd-cat --identifier=root
exec systemd-cat --identifier=root <<<"$*"
