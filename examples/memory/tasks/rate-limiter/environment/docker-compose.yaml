services:
  main:
    working_dir: /data
    depends_on: [cache]
  cache:
    image: redis:7
    expose: ["6379"]
