#!/usr/bin/env bash
exec /usr/local/lab/nodelife-lab internal rpm-ostree "$@"
