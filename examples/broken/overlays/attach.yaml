# Attaches the memory server to a task, with the usual mistakes.
services:
  memory:
    ports:
      - !reset "8000:8000"
    healthcheck:
      test: curl -f http://localhost:8000/health
  main:
    enviroment:
      MEMORY_URL: http://memory:8000/mcp
    depends_on: [memory]
