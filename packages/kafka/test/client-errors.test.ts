import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { getErrorMessage } from '#common'
import { parseSecurityError } from '../src/confluent/client-log.ts'
import { CODES, translateClientError } from '../src/confluent/errors.ts'

/** Every fatal client error code, grouped by why it is not retriable. Classify a new code here or in errors.ts. */
const FATAL = {
  'a permission is missing': `TOPIC_AUTHORIZATION_FAILED GROUP_AUTHORIZATION_FAILED CLUSTER_AUTHORIZATION_FAILED
    TRANSACTIONAL_ID_AUTHORIZATION_FAILED SASL_AUTHENTICATION_FAILED UNSUPPORTED_SASL_MECHANISM ILLEGAL_SASL_STATE
    PRINCIPAL_DESERIALIZATION_FAILURE`,
  'the topic is missing, after the time that a new one gets to appear': `_NOENT _UNKNOWN_TOPIC _UNKNOWN_PARTITION
    UNKNOWN_TOPIC_OR_PART UNKNOWN_TOPIC_ID`,
  'the brokers reject a setting or a request as invalid': `INVALID_MSG_SIZE OFFSET_METADATA_TOO_LARGE INVALID_REQUIRED_ACKS
    INCONSISTENT_GROUP_PROTOCOL INVALID_GROUP_ID INVALID_SESSION_TIMEOUT INVALID_COMMIT_OFFSET_SIZE UNSUPPORTED_VERSION
    INVALID_PARTITIONS INVALID_REPLICATION_FACTOR INVALID_REPLICA_ASSIGNMENT INVALID_CONFIG INVALID_REQUEST
    UNSUPPORTED_FOR_MESSAGE_FORMAT POLICY_VIOLATION INVALID_TRANSACTION_TIMEOUT TOPIC_DELETION_DISABLED
    UNSUPPORTED_COMPRESSION_TYPE GROUP_MAX_SIZE_REACHED _UNSUPPORTED_FEATURE _UNKNOWN_PROTOCOL`,
  'it is a fault of the client or a broker, as in Java': `UNKNOWN _FAIL _BAD_MSG _BAD_COMPRESSION _UNDERFLOW _FS`,
  'the client was used wrongly': `_INVALID_ARG _UNKNOWN_GROUP _EXISTING_SUBSCRIPTION _CONFLICT _STATE _NOT_IMPLEMENTED
    _NO_OFFSET _READ_ONLY _INVALID_TYPE _NOT_CONFIGURED _APPLICATION`,
  'its caller deals with it, and does not translate it': `OFFSET_OUT_OF_RANGE TOPIC_ALREADY_EXISTS _AUTO_OFFSET_RESET
    _LOG_TRUNCATION _INVALID_DIFFERENT_RECORD`,
  'it is no error': '_BEGIN _END NO_ERROR _NOOP _PARTITION_EOF _ASSIGN_PARTITIONS _REVOKE_PARTITIONS',
  'it belongs to a request or a feature that is not in use': `_KEY_SERIALIZATION _VALUE_SERIALIZATION _KEY_DESERIALIZATION
    _VALUE_DESERIALIZATION SECURITY_DISABLED LOG_DIR_NOT_FOUND DELEGATION_TOKEN_AUTH_DISABLED DELEGATION_TOKEN_NOT_FOUND
    DELEGATION_TOKEN_OWNER_MISMATCH DELEGATION_TOKEN_REQUEST_NOT_ALLOWED DELEGATION_TOKEN_AUTHORIZATION_FAILED
    DELEGATION_TOKEN_EXPIRED INVALID_PRINCIPAL_TYPE NON_EMPTY_GROUP ELECTION_NOT_NEEDED NO_REASSIGNMENT_IN_PROGRESS
    GROUP_SUBSCRIBED_TO_TOPIC RESOURCE_NOT_FOUND DUPLICATE_RESOURCE UNACCEPTABLE_CREDENTIAL INCONSISTENT_VOTER_SET
    INVALID_UPDATE_VERSION FEATURE_UPDATE_FAILED UNRELEASED_INSTANCE_ID UNSUPPORTED_ASSIGNOR UNKNOWN_SUBSCRIPTION_ID
    TELEMETRY_TOO_LARGE`,
}

test('only non-retriable codes are fatal', () => {
  const isFatal = ([, code]) => translateClientError({ code, message: 'Failed' }, 'go on').kind === 'fatal'
  const fatalCodes = Object.entries(CODES).filter(isFatal)
  const expectedCodes = Object.values(FATAL).join(' ').split(/\s+/)
  expect(fatalCodes.map(([name]) => name.slice('ERR_'.length)).sort()).toEqual(expectedCodes.sort())
})

test.each([
  ['SASL authentication error: Authentication failed: Invalid username or password', 'KAFKA_AUTHENTICATION_FAILED'],
  ['SASL PLAIN mechanism handshake failed: Broker: Unsupported SASL mechanism', 'KAFKA_AUTHENTICATION_FAILED'],
  ['SASL authentication error: SaslAuthenticateRequest failed: Local: Broker transport failure', undefined],
  ['SASL authentication error: SaslAuthenticateRequest failed: Local: Timed out', undefined],
  ['SASL authentication error: SaslAuthenticateResponse parsing failed: Local: Read underflow', undefined],
  ['SASL PLAIN mechanism handshake failed: Local: Broker transport failure', undefined],
  ['SSL handshake failed: error:0A000086:SSL routines::certificate verify failed', 'KAFKA_TLS_FAILED'],
  ['SSL handshake failed: error:0A000412:SSL routines::sslv3 alert bad certificate', 'KAFKA_TLS_FAILED'],
  ['SSL handshake failed: error:0A000438:SSL routines::tlsv1 alert internal error', undefined],
  ['SSL handshake failed: error:0A000442:SSL routines::tlsv1 alert user cancelled', undefined],
  ['SSL handshake failed: Disconnected: connecting to a PLAINTEXT broker listener?', undefined],
])('the log message "%s" maps to %s', (logMessage, code) => {
  expect(parseSecurityError(`sasl_ssl://broker:9093/1: ${logMessage} (after 3ms)`, undefined)?.code).toBe(code)
})

test.each([
  [{ code: 6, message: 'Broker: Not leader for partition' }, 'Broker: Not leader for partition'],
  [runInNewContext('new Error("from another realm")'), 'from another realm'],
  [{ status: 503 }, '{ status: 503 }'],
  [Object.create(null), '[Object: null prototype] {}'],
  ['text', 'text'],
  [undefined, 'undefined'],
])('any thrown value has a readable message (%#)', (thrown, message) => {
  expect(getErrorMessage(thrown)).toBe(message)
})
