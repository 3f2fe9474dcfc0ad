#!/usr/bin/env bash
# Takes a picture of a run's HTML summary with headless Chromium.
#   THEME     light (default) or dark
#   WIDTH     in CSS pixels (default 1100)
#   HEIGHT    in CSS pixels (default: the whole page)
#   SCALE     image pixels to a CSS pixel (default 1.5)
#   CHROMIUM  the browser, if it is not on PATH
set -o errexit -o nounset -o pipefail

fail() {
  echo "screenshot: $1" >&2
  exit 2
}
[[ $# -eq 2 ]] || fail "usage: hack/screenshot.sh ARTIFACT_DIR OUT.png"
page="$1/nodelife-summary.html" out="$2" width="${WIDTH:-1100}"
[[ -f "${page}" ]] || fail "${page} does not exist: name the --artifact-dir of a run"
browser="${CHROMIUM:-$(type -P chromium || type -P chromium-browser || type -P google-chrome)}" ||
  fail "install Chromium, or set CHROMIUM to its path"
case "${THEME:-light}" in
light) scheme=1 ;;
dark) scheme=0 ;;
*) fail "THEME is light or dark" ;;
esac

work="$(mktemp -d)"
trap 'rm -rf "${work}"' EXIT
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --hide-scrollbars "--user-data-dir=${work}/profile"
  "--blink-settings=preferredColorScheme=${scheme}")
[[ "${EUID}" -ne 0 ]] || flags+=(--no-sandbox)
browse() {
  "${browser}" "${flags[@]}" "$@" "file://${work}/page.html" 2>"${work}/log" || fail "Chromium failed: $(tail -n 5 "${work}/log")"
}

# Chromium has no option for the whole page, so a copy of the page reports its own height.
cat "${page}" - >"${work}/page.html" <<<'<script>document.body.dataset.height = document.body.offsetHeight</script>'
height="${HEIGHT:-$(browse "--window-size=${width},600" --dump-dom | sed -n 's/^<body data-height="\([0-9]*\)".*/\1/p')}"
browse "--window-size=${width},${height}" "--force-device-scale-factor=${SCALE:-1.5}" "--screenshot=${work}/out.png"
mv "${work}/out.png" "${out}"
echo "${out}"
