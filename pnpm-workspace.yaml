packages:
  - packages/*
  - examples/*

allowBuilds:
  "@confluentinc/kafka-javascript": true
  better-sqlite3: false
  esbuild: true
  koffi: false
  protobufjs: false
  "@parcel/watcher": false
  unrs-resolver: false

minimumReleaseAgeExclude:
  - zod@4.7.4

# The scripts install explicitly; a hidden install before `pnpm run` would miss the addons' build settings.
verifyDepsBeforeRun: false
