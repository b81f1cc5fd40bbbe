# The memory server as its developers run it on a laptop.
services:
  memory:
    image: example/memory-server:2.1
    ports:
      - "8000:8000"
    environment:
      STORE: sqlite
      LOG_LEVEL: ${LOG_LEVEL:-info}
      EMBEDDING_KEY: ${EMBEDDING_KEY}
    volumes:
      - notes:/var/lib/memory
    healthcheck:
      test: ["CMD", "curl", "-f", "http://localhost:8000/health"]
      interval: 2s
      retries: 15

volumes:
  notes: {}
