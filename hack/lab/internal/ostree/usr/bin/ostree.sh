#!/usr/bin/env bash
# The real daemon tunes the repository of a control-plane node. The lab's hosts have none.
[[ $* != *" config set "* ]] || exit 0
echo "the lab's hosts cannot do this: ostree $*" >&2
exit 1
