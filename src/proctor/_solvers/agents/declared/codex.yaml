name: codex
environment:
  npm: ["@openai/codex@0.177.3"]
protocols: [responses]
# Its own program is started, as an image may have no Node.js.
command: |
  provider="name='Proctor', base_url='$OPENAI_BASE_URL', env_key='OPENAI_API_KEY'"
  "$(find "$PROCTOR_PACKAGES/@openai" -type f -name codex)" exec \
    --dangerously-bypass-approvals-and-sandbox --skip-git-repo-check --model "$PROCTOR_MODEL" \
    -c model_provider=proctor -c web_search=disabled -c analytics.enabled=false \
    -c "model_providers.proctor={$provider, stream_idle_timeout_ms=14400000}" \
    - < "$PROCTOR_PROMPT"
