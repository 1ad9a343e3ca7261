# Model-written descriptions of some intents of the bundled example.
intents:
  - {name: unlock_problem, description: A bike does not come out of its dock}
  - {name: pricing, description: Asks what a ride or a pass costs}
  - {name: lost_item, description: Has left something on a bike or at a station}
  - {name: report_damage, description: Reports a bike that is broken}
  - {name: reset_password, description: Cannot log in to the account}
  - {name: cancel_membership, description: Wants to end a membership}
