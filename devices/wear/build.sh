#!/usr/bin/env bash
# Builds and signs talkspan.apk in OUTPUT_DIRECTORY (default: build/ beside this script), on Debian.
# It needs Node, a JDK, aapt, zipalign and apksigner, and in a clone "npm ci" first. The Android classes and the dexer
# are unpacked from Debian's packages, and Bare and the inference engine come from npm.
set -euo pipefail
source_directory=$(cd "$(dirname "$0")" && pwd)
output_directory=${1:-$source_directory/build}
mkdir -p "$output_directory"
output_directory=$(cd "$output_directory" && pwd)
sdk=${TALKSPAN_TOOLS:-$output_directory}/android
"$source_directory/../../scripts/unpack-debian.sh" "$sdk" \
  {libandroid-23-java,dalvik-exchange}/bullseye android-framework-res/trixie

# npm installs packages for another platform only with --force.
modules=$source_directory/node_modules
if [ ! "$modules/.package-lock.json" -nt "$source_directory/package-lock.json" ]; then
  (cd "$source_directory" && npm ci --force --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
fi

work_directory=$(mktemp -d)
trap 'rm -r "$work_directory"' EXIT
cd "$work_directory"
mkdir classes generated
node "$source_directory/bundle.js" assets/runtime
install -D "$modules/bare-runtime-android-arm/bin/bare" lib/armeabi-v7a/libbare.so
install -D "$modules/bare-runtime-android-arm64/bin/bare" lib/arm64-v8a/libbare.so
install -D -m 644 -t assets/licenses/bare "$modules"/bare-runtime-android-arm/{LICENSE,NOTICE}

aapt package -f -0 arsc -M "$source_directory/app/AndroidManifest.xml" -S "$source_directory/app/res" -m -J generated \
  -I "$sdk/usr/share/android-framework-res/framework-res.apk" -F unsigned.apk
find "$source_directory/core" "$source_directory/app/src" generated -name '*.java' -print0 |
  xargs -0 javac -source 8 -target 8 -Xlint:-options -bootclasspath "$sdk/usr/share/java/com.android.android-23.jar" -d classes
java -cp "$sdk"/usr/share/java/com.android.dx-*.jar com.android.dx.command.Main --dex --min-sdk-version=26 --output=classes.dex classes
find classes.dex assets lib -type f -print0 | sort -z | xargs -0 aapt add unsigned.apk >/dev/null
zipalign -f 4 unsigned.apk "$output_directory/talkspan.apk"

# Android updates an app only if the same key signs it, so the key is kept. Only the file's mode protects it.
key=$output_directory/key.p12
if [ ! -f "$key" ]; then
  (umask 077 && keytool -genkeypair -keystore "$key" -storepass talkspan -alias talkspan -keyalg RSA -validity 10000 -dname CN=talkspan 2>/dev/null)
fi
apksigner sign --v4-signing-enabled false --ks "$key" --ks-pass pass:talkspan "$output_directory/talkspan.apk"
apksigner verify "$output_directory/talkspan.apk"
echo "$output_directory/talkspan.apk"
