# shellcheck shell=sh
# Two real Wyoming servers: Piper with one voice, and Whisper to write down what Piper says.
conda_install 'python=3.12' pip
"$DEST/bin/pip" install --no-cache-dir wyoming==1.10.2 wyoming-piper==2.5.2 piper-tts==1.8.0 \
	wyoming-faster-whisper==3.8.1 faster-whisper==1.2.1 ctranslate2==4.6.2 \
	av==16.0.1 onnxruntime==1.23.2 numpy==2.3.4 huggingface_hub==0.36.0

voice=en/en_US/ljspeech/medium/en_US-ljspeech-medium
"$DEST/bin/hf" download --local-dir "$DEST/download" rhasspy/piper-voices \
	"$voice.onnx" "$voice.onnx.json"
mkdir "$DEST/voice"
mv "$DEST/download/$voice".onnx* "$DEST/voice"

# PyTorch is needed only to convert the model. PyPI's build would bring all of CUDA with it.
tools=$DEST/tools
(DEST=$tools conda_install 'python=3.12' pip 'pytorch-cpu=2.*')
"$tools/bin/pip" install --no-cache-dir ctranslate2==4.6.2 transformers==4.57.1
"$DEST/bin/hf" download --local-dir "$DEST/download/whisper" openai/whisper-base \
	--include '*.json' '*.txt' model.safetensors
"$tools/bin/ct2-transformers-converter" --model "$DEST/download/whisper" --quantization int8 \
	--output_dir "$DEST/model" --copy_files tokenizer.json preprocessor_config.json
rm -r "$tools" "$DEST/download"
