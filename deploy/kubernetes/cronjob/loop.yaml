# Turns the Job's one search into the loop: review the traffic, then search if anything is new.
# A review exits with 2 while there is no champion or no traffic, and the search must still run.
- op: replace
  path: /spec/template/spec/containers/0/args
  value:
    - sh
    - -ec
    - |
      if [ -n "$OOS_TRAFFIC" ]; then
        oos-search review "$OOS_NAME" "$OOS_TRAFFIC/logs/" --output="$OOS_TRAFFIC/queues/$OOS_ID" \
          --workspace="$OOS_WORKSPACE" >&2 || [ $? -eq 2 ]
      fi
      exec oos-search launch "$OOS_DATA" --name="$OOS_NAME" --id="$OOS_ID" \
        --workspace="$OOS_WORKSPACE" --preset="$OOS_PRESET" --config="$OOS_CONFIG" \
        --workers="$OOS_WORKERS" --json --if-changed ${OOS_TRAFFIC:+--reviewed="$OOS_TRAFFIC/queues/"}
