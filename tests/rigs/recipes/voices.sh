# shellcheck shell=sh
# Piper and three of its voices, with NumPy and SciPy to make faults from what they say.
conda_install 'python=3.12' pip
"$DEST/bin/python" -m pip install --no-cache-dir piper-tts==1.8.0 onnxruntime==1.23.2 \
	numpy==2.3.4 scipy==1.16.3 huggingface_hub==0.36.0

mkdir "$DEST/voices"
for voice in en_US/ljspeech/medium/en_US-ljspeech-medium en_US/john/medium/en_US-john-medium \
	en_GB/cori/high/en_GB-cori-high; do
	"$DEST/bin/hf" download --local-dir "$DEST/download" rhasspy/piper-voices \
		"en/$voice.onnx" "en/$voice.onnx.json"
	mv "$DEST/download/en/$voice".onnx* "$DEST/voices"
done
rm -r "$DEST/download"
