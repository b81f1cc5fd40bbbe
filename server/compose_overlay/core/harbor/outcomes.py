"""What a refusal means at each point of a Harbor trial."""

TASK = "Harbor refuses the task as it loads it"
COMPOSE = "Compose refuses the project, so Harbor fails each trial as it starts"
CRASH = "Harbor crashes as each trial starts"
VERIFIER = "Compose refuses the verifier's project, so Harbor fails each trial after the agent has run"
AGENT = "Harbor fails each trial when the agent runs, after the environment has started"
VERIFIER_CRASH = "Harbor crashes in each trial, after the agent has run"
NO_MAIN = "Harbor finds no `main` to run the agent in, and fails each trial"
