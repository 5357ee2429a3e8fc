import { execFileSync, spawnSync } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, it } from 'vitest'
import { configDirectory, readConfig, saveFile } from './config-files.ts'

const hasJava = spawnSync('keytool', ['-help']).status === 0
const runTool = (command, args) => execFileSync(command, args.split(' '), { cwd: configDirectory, stdio: 'ignore' })
const readTrustStoreConfig = (name, password = 'hunter2') =>
  readConfig(`ssl.truststore.location=${join(configDirectory, name)}\nssl.truststore.password=${password}`).config
    .client

describe.skipIf(!hasJava)('stores that keytool and OpenSSL wrote', () => {
  const KEYS = {
    rsa: 'rsa:2048',
    ec: 'ec -pkeyopt ec_paramgen_curve:P-256',
    pss: 'rsa:2048 -sigopt rsa_padding_mode:pss',
  }
  const readPem = (name) => new X509Certificate(readFileSync(join(configDirectory, `${name}.pem`))).toString()

  beforeAll(() => {
    for (const [name, key] of Object.entries(KEYS)) {
      runTool('openssl', `req -x509 -nodes -subj /CN=${name} -newkey ${key} -keyout ${name}.key -out ${name}.pem`)
    }
    saveFile(Object.keys(KEYS).map(readPem).join(''), 'all.pem')
    runTool('openssl', 'pkcs12 -export -nokeys -in all.pem -passout pass:hunter2 -out all.p12')
    runTool('openssl', 'pkcs12 -export -in ec.pem -inkey ec.key -passout pass:hunter2 -out keys.p12')
    const runKeytool = (args) => runTool('keytool', `-J-XX:TieredStopAtLevel=1 -noprompt -storepass hunter2 ${args}`)
    runKeytool('-importcert -file rsa.pem -storetype PKCS12 -keystore java.p12')
    runKeytool('-importkeystore -srckeystore keys.p12 -srcstorepass hunter2 -destkeystore java-keys.p12')
    runKeytool('-importcert -file rsa.pem -alias rsa -keystore java-keys.p12')
    runKeytool('-importcert -file pss.pem -alias pss -keystore java-keys.p12')
    runKeytool('-importkeystore -srckeystore keys.p12 -srcstorepass hunter2 -deststoretype JKS -destkeystore java.jks')
    runKeytool('-importcert -file rsa.pem -keystore java.jks')
  })

  it.each([
    ['all.p12', ['rsa', 'ec', 'pss']],
    ['java.p12', ['rsa']],
    ['java-keys.p12', ['rsa', 'ec', 'pss']],
    ['java.jks', ['rsa', 'ec']],
  ])('trusts each certificate in %s', (name, certificates) => {
    expect(
      readTrustStoreConfig(name)
        ['ssl.ca.pem'].split(/(?=-----BEGIN)/)
        .sort(),
    ).toEqual(certificates.map(readPem).sort())
  })

  it('detects the store format from the contents', () => {
    expect(readTrustStoreConfig('all.pem')).toEqual({ 'ssl.ca.location': join(configDirectory, 'all.pem') })
    const readKeyStoreConfig = (name) =>
      readConfig(`ssl.keystore.location=${join(configDirectory, name)}\nssl.keystore.password=x`).config.client
    expect(readKeyStoreConfig('keys.p12')).toEqual({
      'ssl.keystore.location': join(configDirectory, 'keys.p12'),
      'ssl.keystore.password': 'x',
    })
    expect(() => readKeyStoreConfig('java.jks')).toThrow('keytool -importkeystore')
  })

  it('rejects a store with a legacy cipher, and opens it after the suggested conversion', () => {
    const runKeytool = (args) => runTool('keytool', `-J-XX:TieredStopAtLevel=1 -noprompt -storepass hunter2 ${args}`)
    runKeytool('-J-Dkeystore.pkcs12.legacy -importcert -file rsa.pem -keystore legacy.p12')
    expect(() => readTrustStoreConfig('legacy.p12')).toThrow('unsupported cipher')
    runKeytool('-importkeystore -srckeystore legacy.p12 -srcstorepass hunter2 -destkeystore converted.p12')
    expect(readTrustStoreConfig('converted.p12')['ssl.ca.pem']).toBe(readPem('rsa'))
  })

  it('rejects a wrong password, and a store that is truncated', () => {
    expect(() => readTrustStoreConfig('java.p12', 'wrong')).toThrow('ssl.truststore.password opens')
    for (const name of ['java.p12', 'java.jks']) {
      saveFile(readFileSync(join(configDirectory, name)).subarray(0, 700), 'cut')
      expect(() => readTrustStoreConfig('cut')).toThrow('must name a JKS, PKCS12 or PEM file')
    }
  })
})
