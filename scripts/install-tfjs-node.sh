#!/usr/bin/env bash
# Builds @tensorflow/tfjs-node against conda-forge's TensorFlow, for machines where its own download fails.
# Linux only; needs micromamba and g++. It prints the directory to put on NODE_PATH.
#
#   export NODE_PATH=$(scripts/install-tfjs-node.sh ~/.cache/talkspan)
set -euo pipefail
mkdir -p "${1:?usage: install-tfjs-node.sh DIRECTORY}"
root=$(cd "$1" && pwd)
package=$root/node_modules/@tensorflow/tfjs-node
binding=$package/lib/napi-v8/tfjs_binding.node

if [ ! -f "$binding" ]; then
  {
    npm install --prefix "$root" --ignore-scripts --no-audit --no-fund @tensorflow/tfjs-node@4.22.0
    micromamba create --yes --quiet --prefix "$root/tensorflow" --channel conda-forge 'libtensorflow=2.8.0=cpu*'
    mkdir -p "$package/deps" "$(dirname "$binding")"
    ln -sf "$root/tensorflow/lib" "$root/tensorflow/include" "$package/deps/"
    g++ -O2 -std=c++17 -shared -fPIC -DNAPI_VERSION=8 -DNODE_GYP_MODULE_NAME=tfjs_binding \
      -I"$(node -p 'path.resolve(process.execPath, "../../include/node")')" -I"$package/.." -I"$package/deps/include" \
      "$package"/binding/tfjs_{backend,binding}.cc -o "$binding" \
      -L"$package/deps/lib" -ltensorflow -ltensorflow_framework -Wl,-rpath,"$root/tensorflow/lib"
  } >&2
fi
echo "$root/node_modules"
