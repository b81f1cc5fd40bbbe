"""What a refusal means in each of Gym's passes."""

BUILD = "Gym leaves the task out in its build pass, while preparing the dataset and before any overlay is read"
PREPARE = "Gym leaves the task out while preparing the dataset"
EPISODE = "Gym prepares the task, then fails each episode as it begins"
START = "Gym prepares the task, then fails each episode when its sandboxes start"
CONFIG = "Gym refuses the run when it reads its config"
