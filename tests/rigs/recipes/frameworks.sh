# shellcheck shell=sh
# Real packages for the probe of frameworks to read, and Piper's HTTP server. The folders of
# packages are for Python 3.11, which the piper rig's base has.
conda_install 'python=3.11' pip 'pytorch-cpu=2.*' 'libblas=*=*openblas' nomkl
rm -rf "$DEST/include" "$DEST"/lib/python3.11/site-packages/torch/include "$DEST/share"

# packages FOLDER PACKAGE...
packages() {
	folder=$DEST/packages/$1
	shift
	"$DEST/bin/python" -m pip install --no-cache-dir --no-compile --target "$folder" "$@"
}

packages cpu numpy==2.3.4 onnxruntime==1.23.2
packages gpu numpy==2.3.4 onnxruntime-gpu==1.23.2
packages piper 'piper-tts[http]==1.8.0' onnxruntime==1.23.2 numpy==2.3.4
