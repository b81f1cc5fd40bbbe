# Attaches the memory server to a task.
services:
  memory:
    ports: !reset []
    expose: ["8000"]
  main:
    environment:
      MEMORY_URL: http://memory:8000/mcp
    depends_on:
      memory:
        condition: service_healthy
