#!/usr/bin/env bash
# Unpacks Debian packages into a directory without installing them. With --architecture, it unpacks the packages of
# that architecture, and all that they depend on.
set -euo pipefail
architecture=
if [ "${1:-}" = --architecture ]; then
  architecture=$2
  shift 2
fi
root=${1:?usage: unpack-debian.sh [--architecture NAME] DIRECTORY PACKAGE/SUITE...}
shift
[ "$(cat "$root/.unpacked" 2>/dev/null)" = "$*" ] && exit

work_directory=$(mktemp -d)
trap 'rm -r "$work_directory"' EXIT
mkdir -p "$root" "$work_directory/lists/partial" "$work_directory/partial"
root=$(cd "$root" && pwd)
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
[ -n "$mirror" ] || { echo 'no Debian mirror is known; run apt-get update' >&2; exit 1; }
for suite in $(printf '%s\n' "${@#*/}" | sort -u); do
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
done >"$work_directory/sources.list"

cd "$work_directory"
apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Etc::sourceparts=-
  -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD" -o Dir::Cache::archives="$PWD")
if [ -n "$architecture" ]; then
  # An empty status file makes apt resolve the dependencies for a system with nothing installed.
  touch status
  apt+=(-o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o Dir::State::status="$PWD/status")
  fetch=(install --download-only --no-install-recommends --yes)
else
  fetch=(download)
fi
"${apt[@]}" update
"${apt[@]}" "${fetch[@]}" "$@"
for package in *.deb; do dpkg -x "$package" "$root"; done
echo "$*" >"$root/.unpacked"
