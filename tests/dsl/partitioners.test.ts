// Internal topics follow the partitioner of the topic that they are joined with.
import { TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { createDriver, joinValues, TEXT } from './fixture.ts'

const partitions = { left: 4, right: 4 }
const partitionByDigit = (_topic, key, _value, count) => Number(key.slice(1)) % count
const ids = Array.from({ length: 12 }, (_, index) => index)
const rightRows = ids.map((id) => `right:r${id}=v${id}@1`).join(' ')
const leftRows = ids.map((id) => `left:l${id}=r${id}@2`).join(' ')

const createStream = (builder, topic) => builder.stream(topic, TEXT, TEXT)
const createPartitionedStream = (builder, partitioner = partitionByDigit) =>
  createStream(builder, 'right').repartition('placed', TEXT, TEXT, { partitioner })
const repartitionByValue = (builder) =>
  createStream(builder, 'left')
    .selectKey((_, value) => value)
    .repartition('moved', TEXT, TEXT)
const joinByForeignKey = (builder, right) =>
  builder
    .table('left', 'l', TEXT, TEXT)
    .join(right, String, joinValues, { name: 'j', valueSerde: TEXT, rightSerde: TEXT })
    .toStream()
const extractValues = (output) => output.map((line) => line.split(/[=@]/)[1])
const joined = ids.map((id) => `r${id}|v${id}`)

test.each([
  ['a foreign-key join', (builder) => joinByForeignKey(builder, createPartitionedStream(builder).toTable('r', TEXT))],
  [
    'a repartition',
    (builder) => repartitionByValue(builder).join(createPartitionedStream(builder).toTable('r', TEXT), joinValues),
  ],
  [
    'a groupBy',
    (builder) =>
      createStream(builder, 'left')
        .groupBy((_, value) => value, TEXT, TEXT)
        .reduce('g', TEXT, joinValues)
        .join(createPartitionedStream(builder).toTable('r', TEXT), joinValues, { name: 'j', valueSerde: TEXT })
        .toStream(),
  ],
  [
    'a repartition joined with a table that is broadcast to every partition',
    (builder) =>
      repartitionByValue(builder).join(
        createPartitionedStream(builder, () => [0, 1, 2, 3]).toTable('r', TEXT),
        joinValues,
      ),
  ],
])('%s finds every row', (_, program) => {
  expect(extractValues(createDriver(program, { partitions }).pipe(`${rightRows} ${leftRows}`))).toEqual(joined)
})

test('a repartition of windowed keys follows the partitioner of the key inside', () => {
  const windowed = Serdes.timeWindowed(TEXT, 10)
  const { pipe } = createDriver(
    (builder) =>
      createStream(builder, 'left')
        .selectKey((_, key) => ({ key, start: 0, end: 10 }))
        .repartition('moved', windowed, TEXT)
        .join(
          createPartitionedStream(builder)
            .groupByKey()
            .windowedBy(TimeWindows.ofSizeWithNoGrace(10))
            .reduce('r', TEXT, joinValues),
          joinValues,
        ),
    { partitions },
  )
  expect(extractValues(pipe(`${rightRows} ${leftRows}`))).toEqual(joined)
})

test("a source's option names the partitioner of a topic that others wrote", () => {
  const topics = new Set()
  const partitioner = (topic, ...rest) => topics.add(topic) && partitionByDigit(topic, ...rest)
  const { driver, pipe } = createDriver(
    (builder) => joinByForeignKey(builder, builder.table('right', 'r', TEXT, TEXT, { partitioner })),
    { partitions },
  )
  const right = driver.createInputTopic('right', TEXT, TEXT)
  for (const id of ids) right.pipeInput({ key: `r${id}`, value: `v${id}`, timestamp: 1, partition: id % 4 })
  expect([extractValues(pipe(leftRows)), ...topics]).toEqual([joined, 'right'])
})

test('a partitioner that needs the value is an error, and no silent loss', () => {
  const partitioner = (_topic, _key, value) => value.length % 4
  const { pipe } = createDriver(
    (builder) => joinByForeignKey(builder, createPartitionedStream(builder, partitioner).toTable('r', TEXT)),
    {
      partitions,
    },
  )
  expect(() => pipe('right:r1=v@1 left:a=r1@2')).toThrow(/"app-placed-repartition".*by the key alone/)
})

test('a merge alone changes no partitioner', () => {
  const { driver, pipe } = createDriver(
    (builder) => repartitionByValue(builder).merge(createPartitionedStream(builder, () => 0)),
    { partitions },
  )
  pipe(leftRows)
  const moved = driver.createOutputTopic('app-moved-repartition', TEXT, TEXT).readRecordsToList()
  expect(new Set(moved.map(({ partition }) => partition)).size).toBeGreaterThan(1)
})
