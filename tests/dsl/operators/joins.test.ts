import * as fc from 'fast-check'
import { JoinWindows, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { createDriver, joinValues, labelWindows, TEXT } from '../fixture.ts'

const windows = JoinWindows.ofTimeDifferenceWithNoGrace(10)
const createStream = (builder, topic) => builder.stream(topic, TEXT, TEXT)
const createTable = (builder, topic, options) => builder.table(topic, topic, TEXT, TEXT, options)
const createStreamJoin =
  (kind, options, joinWindows = windows) =>
  (builder) =>
    createStream(builder, 'left')[kind](createStream(builder, 'right'), joinValues, joinWindows, {
      name: 'j',
      leftSerde: TEXT,
      rightSerde: TEXT,
      ...options,
    })

test.each([
  [
    'an inner table join',
    (builder) => createStream(builder, 'left').join(createTable(builder, 'right'), joinValues),
    [],
  ],
  ['an inner stream join', createStreamJoin('join'), []],
  [
    'a left table join',
    (builder) => createStream(builder, 'left').leftJoin(createTable(builder, 'right'), joinValues),
    ['null=x|null@2'],
  ],
  ['a left stream join', createStreamJoin('leftJoin'), ['null=x|null@2']],
  [
    'a buffered left join',
    (builder) =>
      createStream(builder, 'left').leftJoin(createTable(builder, 'right', { historyRetentionMs: 9 }), joinValues, {
        buffer: { name: 'b', graceMs: 5, valueSerde: TEXT },
      }),
    ['null=x|null@2'],
  ],
  [
    'a global join',
    (builder) =>
      createStream(builder, 'left').join(
        builder.globalTable('right', 'g', TEXT, TEXT),
        (_, value) => value,
        joinValues,
      ),
    ['null=x|y@2'],
  ],
])('a null key in %s', (_, program, expected) => {
  const { driver, pipe } = createDriver(program)
  expect(pipe('right:x=y@1 left:_=x@2')).toEqual(expected)
  expect(driver.metrics().droppedRecords).toBe(1 - expected.length)
})

test('a left joiner receives whether a row was found, and a table update emits nothing', () => {
  const { pipe } = createDriver((builder) =>
    createStream(builder, 'left').leftJoin(createTable(builder, 'right'), (...joinerArguments) =>
      joinerArguments.join(),
    ),
  )
  expect(pipe('left:a=x@1 right:a=@2 left:a=x@3 right:a=z@4')).toEqual(['a=x,,a,false@1', 'a=x,,a,true@3'])
})

test('a stream joins the filtered and mapped versions of a table', () => {
  const { pipe } = createDriver((builder) => {
    const rows = createTable(builder, 'right', { historyRetentionMs: 100 }).filterNot((_, value) => value === 'no')
    return createStream(builder, 'left').leftJoin(
      rows.mapValues((value) => `${value}!`),
      joinValues,
    )
  })
  expect(pipe('right:a=y@1 right:a=no@5 left:a=x@4 left:a=x@5')).toEqual(['a=x|y!@4', 'a=x|null@5'])
})

test('a table forwards an update that changes nothing', () => {
  const { driver, pipe } = createDriver((builder) => createTable(builder, 'in').toStream())
  pipe('a=x@1')
  driver.restart({ disk: 'lost' })
  expect(pipe('a=x@1')).toEqual(['a=x@1'])
})

test('duplicates in a join survive a lost disk, and later ones overwrite none', () => {
  const { driver, pipe } = createDriver(createStreamJoin('join'))
  pipe('left:a=1@5 left:a=2@5 left:a=3@5 left:a=4@5 left:a=5@5')
  driver.restart({ disk: 'lost' })
  pipe('left:a=6@5')
  driver.restart({ disk: 'lost' })
  expect(pipe('right:a=y@5')).toEqual([1, 2, 3, 4, 5, 6].map((value) => `a=${value}|y@5`))
})

test('an on-time record finds its match at the window boundary', () => {
  const { pipe } = createDriver(createStreamJoin('join', {}, windows.after(0)))
  expect(pipe('right:a=y@10 right:b=y@20 left:a=x@20')).toEqual(['a=x|y@20'])
})

test('idle input releases unmatched records, once', () => {
  const { driver, pipe, read } = createDriver(createStreamJoin('outerJoin', { closeWhenIdleMs: 100 }))
  pipe('left:a=x@1 right:b=y@2 left:=z@3')
  driver.advanceWallClockTime(100)
  expect(read()).toEqual(['a=x|null@1', 'b=null|y@2', '=z|null@3'])
  driver.restart({ disk: 'lost' })
  expect(pipe('left:c=x@20 right:c=y@21 right:c=y@50')).toEqual(['c=x|y@21'])
})

test('a table that is joined with a view of itself loses deleted rows', () => {
  const { pipe } = createDriver((builder) => {
    const rows = createTable(builder, 'in')
    return rows.join(rows.mapValues(String), joinValues, { name: 'j', valueSerde: TEXT }).toStream()
  })
  expect(pipe('a=x@1 a=_@2').at(-1)).toBe('a=null@2')
})

test('windowed tables join by window', () => {
  const { pipe } = createDriver((builder) => {
    const [left, right] = ['left', 'right'].map((topic) =>
      createStream(builder, topic).groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(10)).count(topic),
    )
    return labelWindows(left.join(right, joinValues, { name: 'j', valueSerde: TEXT }))
  })
  expect(pipe('left:a=x@1 right:a=x@2 right:a=x@3 right:a=x@11')).toEqual(['a[0,10]=1|1@2', 'a[0,10]=1|2@3'])
})

test.each(['join', 'leftJoin'])(
  'a foreign-key %s over unequal partition counts equals the relational join',
  async (kind) => {
    const update = fc.oneof(
      fc.tuple(fc.constant('left'), fc.constantFrom('a', 'b', 'c', 'd'), fc.constantFrom('x', 'xx', 'y', 'none', '_')),
      fc.tuple(fc.constant('right'), fc.constantFrom('x', 'xx', 'y'), fc.constantFrom('1', '2', '_')),
    )
    const property = fc.property(fc.array(update, { minLength: 8, maxLength: 25 }), (updates) => {
      const { driver, pipe } = createDriver(
        (builder) =>
          createTable(builder, 'left')
            [kind](createTable(builder, 'right'), (value) => (value === 'none' ? null : value), joinValues, {
              name: 'j',
              valueSerde: TEXT,
              rightSerde: TEXT,
            })
            .toStream(),
        { partitions: { left: 3, right: 2 } },
      )
      const removeTombstones = (entries) =>
        new Map([...new Map(entries)].filter(([, value]) => value !== '_' && value !== 'null'))
      const getRows = (side) => removeTombstones(updates.filter(([topic]) => topic === side).map(([, ...row]) => row))
      const output = pipe(updates.map(([topic, key, value]) => `${topic}:${key}=${value}@1`).join(' '))
      const expected = [...getRows('left')]
        .filter(([, value]) => kind === 'leftJoin' || getRows('right').has(value))
        .map(([key, value]) => [key, joinValues(value, getRows('right').get(value) ?? null)])
      expect(removeTombstones(output.map((line) => line.split(/[=@]/, 2)))).toEqual(new Map(expected))
      driver.close()
    })
    await fc.assert(property, { seed: 2, numRuns: 25 })
  },
)

test('a response for a foreign key that the row no longer has is ignored', () => {
  const { pipe } = createDriver((builder) =>
    createStream(builder, 'left')
      .flatMapValues((value) => value.split(','))
      .toTable('left', TEXT)
      .join(createTable(builder, 'right'), (value) => value, joinValues, {
        name: 'j',
        valueSerde: TEXT,
        rightSerde: TEXT,
      })
      .toStream(),
  )
  expect(pipe('right:x=1@1 right:y=2@1 left:a=x,y@2')).toEqual(['a=y|2@2'])
})

test.each([
  ['merge', (builder) => createStream(builder, 'left').merge(createStream(builder, 'right'))],
  ['a stream join', createStreamJoin('join')],
  ['a stream-table join', (builder) => createStream(builder, 'left').join(createTable(builder, 'right'), joinValues)],
  [
    'a table join',
    (builder) =>
      createTable(builder, 'left')
        .join(createTable(builder, 'right'), joinValues, { name: 'j', valueSerde: TEXT })
        .toStream(),
  ],
  [
    'cogroup',
    (builder) =>
      createStream(builder, 'left')
        .groupByKey()
        .cogroup(joinValues)
        .cogroup(createStream(builder, 'right').groupByKey(), joinValues)
        .aggregate('c', TEXT, String)
        .toStream(),
  ],
])('%s rejects inputs with unequal partition counts, and names both', (_, program) => {
  expect(() => createDriver(program, { partitions: { left: 2, right: 3 } })).toThrow(/left\W.*2.*right\W.*3/)
})

test('a repartition takes the partition count of the topic that it is joined with', () => {
  const { pipe } = createDriver(
    (builder) =>
      createStream(builder, 'left')
        .selectKey((_, value) => value)
        .repartition('moved', TEXT, TEXT)
        .join(createTable(builder, 'right'), joinValues),
    { partitions: { left: 2, right: 5 } },
  )
  expect(pipe('right:x=1@1 right:y=2@1 right:z=3@1 left:a=x@2 left:a=y@2 left:b=z@2')).toEqual([
    'x=x|1@2',
    'y=y|2@2',
    'z=z|3@2',
  ])
})

test('the two sides of a join keep their own serdes', () => {
  const { driver, pipe } = createDriver((builder) =>
    createStream(builder, 'left')
      .mapValues(Number)
      .outerJoin(
        createStream(builder, 'right').mapValues((value) => [value]),
        (...both) => JSON.stringify(both),
        windows,
        { name: 'j', leftSerde: Serdes.long, rightSerde: Serdes.json() },
      ),
  )
  pipe('left:a=7@1 right:b=y@1')
  driver.restart({ disk: 'lost' })
  expect(pipe('left:c=0@50')).toEqual(['b=[null,["y"],"b"]@1', 'a=[7,null,"a"]@1'])
})

test("a versioned table keeps a deletion that has its value's own timestamp", () => {
  const { pipe } = createDriver((builder) =>
    createStream(builder, 'left').leftJoin(createTable(builder, 'right', { historyRetentionMs: 100 }), joinValues),
  )
  expect(pipe('right:a=y@7 right:a=_@7 right:a=z@5 left:a=x@6 left:a=x@8')).toEqual(['a=x|z@6', 'a=x|null@8'])
})
