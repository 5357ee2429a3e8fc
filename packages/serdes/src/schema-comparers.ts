// Each entry point imports this module, so that upgrade checks can compare the schemas of its serdes.
import { schemaComparers } from '#common'
import { compareAvroSchemas } from './avro/compare.ts'
import { compareJsonShapes } from './json/compare.ts'
import { compareProtobufSchemas } from './protobuf/compare.ts'

schemaComparers.set('JSON', compareJsonShapes).set('Avro', compareAvroSchemas).set('Protobuf', compareProtobufSchemas)
