import { createPropertyError, type FindProperty, type Property } from './property.ts'

/** The settings that this module translates, because they have no one-to-one librdkafka equivalent. */
export const LOGIN_KEYS: readonly string[] = [
  'sasl.jaas.config',
  'sasl.login.callback.handler.class',
  'sasl.oauthbearer.jwt.retriever.class',
  'sasl.oauthbearer.token.endpoint.url',
]

type Settings = Record<string, string>

const JAAS_HEAD = /^([\w.$]+)\s+(?:required|requisite|sufficient|optional)\b/i
const JAAS_OPTION = /\s*([\w.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))/y
const JAAS_ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' }

const PROVIDER_HINT =
  'Replace the sasl.* lines with sasl.mechanism=OAUTHBEARER, and export config.oauthBearerProvider from your module'
const IAM_PROVIDER_HINT = `${PROVIDER_HINT}, with the package aws-msk-iam-sasl-signer-js.`

/** Kafka's and Strimzi's handlers, which fetch a token with a client's id and secret. */
const OIDC_HANDLER = /^org\.apache\.kafka\..*\.OAuthBearerLoginCallbackHandler$|\.JaasClientOauthLoginCallbackHandler$/

/** Maps the handlers' JAAS options to librdkafka's names, without the prefix `sasl.oauthbearer.`. */
const OIDC_OPTIONS: ReadonlyMap<string, string> = new Map([
  ['clientId', 'client.id'],
  ['clientSecret', 'client.secret'],
  ['scope', 'scope'],
  ['oauth.client.id', 'client.id'],
  ['oauth.client.secret', 'client.secret'],
  ['oauth.scope', 'scope'],
  ['oauth.token.endpoint.uri', 'token.endpoint.url'],
])

/** Translates one client's SASL login. Throws for an unsupported one, since ignoring it would change the principal. */
export function translateLoginSettings(findProperty: FindProperty): Settings {
  const jaas = findProperty('sasl.jaas.config')
  const mechanism = findProperty('sasl.mechanism') ?? findProperty('sasl.mechanisms')
  const handler = findProperty('sasl.login.callback.handler.class')
  const iamProperty = [mechanism, jaas, handler].find((property) =>
    /^AWS_MSK_IAM$|^software\.amazon\.msk\./.test(property?.value ?? ''),
  )
  if (iamProperty) throw createPropertyError(iamProperty, `is Amazon's login for Java. ${IAM_PROVIDER_HINT}`)
  if (handler?.value && !OIDC_HANDLER.test(handler.value)) {
    throw createPropertyError(handler, `names a Java class that has no counterpart. ${PROVIDER_HINT}.`)
  }
  if (!jaas?.value) return addTokenEndpoint(findProperty, {})
  const module = /(Plain|Scram|OAuthBearer)LoginModule$/.exec(JAAS_HEAD.exec(jaas.value)?.[1] ?? '')?.[1]
  if (!module) {
    throw createPropertyError(
      jaas,
      'must start with PlainLoginModule, ScramLoginModule or OAuthBearerLoginModule, and "required". For another ' +
        'login, use a JSON config with librdkafka\'s settings under "client".',
    )
  }
  if (module === 'Scram' && !mechanism)
    throw createPropertyError(jaas, 'needs sasl.mechanism too: SCRAM-SHA-256 or SCRAM-SHA-512.')
  const settings = module === 'OAuthBearer' ? translateOAuthLogin(jaas, findProperty) : translatePasswordLogin(jaas)
  return mechanism ? settings : { 'sasl.mechanism': module.toUpperCase(), ...settings }
}

/** Returns undefined unless only options and a semicolon follow `JAAS_HEAD`. */
function parseJaasOptions({ value }: Property): Map<string, string> | undefined {
  const options = new Map<string, string>()
  let end = JAAS_HEAD.exec(value)![0].length
  JAAS_OPTION.lastIndex = end
  for (let match = JAAS_OPTION.exec(value); match; match = JAAS_OPTION.exec(value)) {
    const text = (match[2] ?? match[3])?.replace(/\\(.)/g, (_, character) => JAAS_ESCAPES[character] ?? character)
    options.set(match[1]!, text ?? match[4]!)
    end = JAAS_OPTION.lastIndex
  }
  const hasCurlyQuotes = /=\s*[“”‘’]/.test(value)
  return !hasCurlyQuotes && ['', ';'].includes(value.slice(end).trim()) ? options : undefined
}

function createMalformedJaasError(jaas: Property, expectedSyntax: string): Error {
  return createPropertyError(
    jaas,
    `must end in ${expectedSyntax}; with straight quotes. A continued line must end in "\\".`,
  )
}

function translatePasswordLogin(jaas: Property): Settings {
  const options = parseJaasOptions(jaas)
  const [username, password] = [options?.get('username'), options?.get('password')]
  if (!options || username === undefined || password === undefined)
    throw createMalformedJaasError(jaas, 'username="…" password="…"')
  // Only Kerberos uses serviceName.
  options.delete('serviceName')
  if (options.size > 2)
    throw createPropertyError(jaas, 'has options besides username and password, which have no counterpart.')
  return { 'sasl.username': username, 'sasl.password': password }
}

function translateOAuthLogin(jaas: Property, findProperty: FindProperty): Settings {
  const options = parseJaasOptions(jaas)
  if (!options) throw createMalformedJaasError(jaas, 'clientId="…" clientSecret="…"')
  const settings: Settings = {}
  const extensions: string[] = []
  for (const [name, value] of options) {
    const extension = /^(?:extension_|oauth\.sasl\.extension\.)(\w+)$/.exec(name)?.[1]
    // librdkafka splits the list at each unescaped comma.
    if (extension) extensions.push(`${extension}=${value.replace(/[\\,]/g, '\\$&')}`)
    else if (OIDC_OPTIONS.has(name)) settings[`sasl.oauthbearer.${OIDC_OPTIONS.get(name)}`] = value
    else
      throw createPropertyError(
        jaas,
        `has an option besides a client's id, secret, scope and extensions. ${PROVIDER_HINT}.`,
      )
  }
  if (extensions.length > 0) settings['sasl.oauthbearer.extensions'] = extensions.join(',')
  const oauthSettings = addTokenEndpoint(findProperty, settings)
  if (options.size === 0 || oauthSettings['sasl.oauthbearer.method']) return oauthSettings
  throw createPropertyError(jaas, 'needs sasl.oauthbearer.token.endpoint.url too.')
}

/** Enables librdkafka's OIDC token retrieval if a token endpoint is configured. */
function addTokenEndpoint(findProperty: FindProperty, settings: Settings): Settings {
  const endpoint = findProperty('sasl.oauthbearer.token.endpoint.url')
  const retriever = findProperty('sasl.oauthbearer.jwt.retriever.class')
  const grant = /\.(Default|ClientCredentials|JwtBearer)JwtRetriever$/.exec(retriever?.value ?? '')?.[1]
  if (retriever && !grant)
    throw createPropertyError(retriever, `names a Java class that has no counterpart. ${PROVIDER_HINT}.`)
  if (endpoint && !/^https?:\/\//i.test(endpoint.value)) {
    throw createPropertyError(
      endpoint,
      `must be an HTTP or HTTPS address. ${PROVIDER_HINT}, to read a token from a file.`,
    )
  }
  const url = settings['sasl.oauthbearer.token.endpoint.url'] ?? endpoint?.value
  if (url === undefined) return settings
  return {
    ...settings,
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.token.endpoint.url': url,
    ...(grant === 'JwtBearer' && { 'sasl.oauthbearer.grant.type': 'urn:ietf:params:oauth:grant-type:jwt-bearer' }),
  }
}
