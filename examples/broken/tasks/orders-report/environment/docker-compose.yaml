services:
  main:
    environment:
      DATABASE_URL: postgres://shop@db/shop
    depends_on:
      db:
        condition: service_healthy
  db:
    image: postgres:16
    environment:
      POSTGRES_USER: shop
      UMASK: 022
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - ./seed.sql:/docker-entrypoint-initdb.d/seed.sql:ro
    healthcheck:
      test: ["CMD", "pg_isready", "-U", "shop"]
      interval: 2s
