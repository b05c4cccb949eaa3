name: mini-swe-agent
environment:
  pip: [mini-swe-agent==2.4.6]
protocols: [chat, messages]
env:
  MSWEA_CONFIGURED: "true"
  MSWEA_COST_TRACKING: ignore_errors
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
command: |
  [ "$ANTHROPIC_BASE_URL" ] && provider=anthropic || provider=openai
  mini --yolo --exit-immediately --cost-limit 0 --output "$PROCTOR_PROMPT.json" \
    --model "$provider/$PROCTOR_MODEL" --task "$(cat "$PROCTOR_PROMPT")"
