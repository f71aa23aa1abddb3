#!/bin/sh
# Playwright runs this in place of Chromium, to cap its memory and to leave root:
# Chromium's sandbox refuses to start for root.
set -e
browser=$BROWSER
ulimit -d "$MEMORY_KIB" || true # This fails if the limit is already lower, or is unknown here.
unset BROWSER MEMORY_KIB

# The profile goes in our own folder, which we remove even if Playwright's driver is killed.
for argument; do
  case $argument in --user-data-dir=*) rmdir "${argument#*=}" || true ;; esac
done
set -- "$@" "--user-data-dir=$HOME/profile"

if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 "$HOME"
  exec setpriv --reuid=65534 --regid=65534 --clear-groups "$browser" "$@"
fi
exec "$browser" "$@"
