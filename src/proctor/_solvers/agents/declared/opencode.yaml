name: opencode
environment:
  npm: [opencode-ai@1.19.5]
protocols: [chat, messages]
env:
  OPENCODE_DISABLE_AUTOUPDATE: "true"
  OPENCODE_DISABLE_MODELS_FETCH: "true"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "true"
  npm_config_offline: "true"
command: |
  if [ "$ANTHROPIC_BASE_URL" ]
  then sdk=anthropic url=$ANTHROPIC_BASE_URL/v1
  else sdk=openai-compatible url=$OPENAI_BASE_URL
  fi
  export OPENCODE_CONFIG_CONTENT='{"permission": "allow", "share": "disabled", "snapshot": false,
    "provider": {"proctor": {"npm": "@ai-sdk/'$sdk'", "models": {"{env:PROCTOR_MODEL}": {}},
    "options": {"baseURL": "'$url'", "apiKey": "stand-in", "timeout": false}}}}'
  programs=("$PROCTOR_PACKAGES"/opencode-linux-*64/bin/opencode)
  "$programs" run --title task --model "proctor/$PROCTOR_MODEL" < "$PROCTOR_PROMPT"
