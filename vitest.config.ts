import { defineConfig } from 'vitest/config'

const conditions = ['millrace-source']

const ALL_TESTS = '{packages,tests,examples}/**/*.test.ts'

/** Every other test file is in the unit project. */
const INTEGRATION_TESTS = [
  // These need a server, Java or a build.
  '{packages,tests,examples}/**/*.broker.test.ts',
  'tests/{broker,console,contract,release,scripts}/**/*.test.ts',
  'tests/loader/{recreated-topic,sql,sql-faults,sql-values}.test.ts',
  'tests/serdes/real-registry.test.ts',
  'tests/testkit/runners.test.ts',
  // These need their own process, because they mock modules or register process-wide hooks.
  '{packages,tests}/cli/**/*.test.ts',
  'tests/loader/files-simulation.test.ts',
  'tests/operating/tracing.test.ts',
  'examples/traced-join/*.test.ts',
  'packages/core/test/**/record-sorter.test.ts',
  // These are slow.
  'tests/{assignor,bench,java,simulation}/**/*.test.ts',
  'tests/processor-api/order.test.ts',
  'tests/runtime/placement/*.test.ts',
  'tests/runtime/{group/versions,restore/lost-offsets}.test.ts',
  'tests/dsl/{cluster,restart,cost/bounded-steps}.test.ts',
  'packages/kafka/test/drivers.test.ts',
  'packages/stores/test/{bulk-load,committed-view,corruption,failures,file-format,incremental-flush,indexes,model}.test.ts',
  'examples/flights/topology.test.ts',
]

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    exclude: ['**/node_modules/**', '**/fixtures/**'],
    // The Kafka addon does not load in worker threads.
    pool: 'forks',
    // Tests wait on conditions, so these only bound a failure.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      // Unit test files share worker processes, so that each worker imports the source once.
      { extends: true, test: { name: 'unit', include: [ALL_TESTS], exclude: INTEGRATION_TESTS, isolate: false } },
      { extends: true, test: { name: 'integration', include: INTEGRATION_TESTS } },
    ],
    coverage: {
      include: ['packages/*/src/**/*.ts'],
      reporter: ['text-summary', 'html', 'lcovonly'],
      reportsDirectory: '.cache/coverage',
    },
  },
})
