// The authorization code flow with the team's OpenID Connect provider.
//
// The server stores nothing about a sign-in that is under way, so any replica can finish it. The browser's tab keeps
// the PKCE verifier, and the state and the nonce are hashes of it. Only that tab can therefore use the returned code.
import * as oidc from 'openid-client'
import { messageOf, Refusal } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { isLoopback } from '../../protocol/team/exposure.ts'
import type { Context } from '../context.ts'
import type { Policy } from '../policy.ts'
import { type Account, accountOf } from './account.ts'

const timeoutSeconds = 10

const redirectUri = (publicUrl: string): string => `${publicUrl}/sign-in`

export function startAtProvider(
  context: Context,
  publicUrl: string,
  isRetry: boolean,
): Promise<{ url: string; verifier: string }> {
  return withProvider(context, async (provider, { oidcGroups }) => {
    const verifier = oidc.randomPKCECodeVerifier()
    // Some providers tell the groups only for this scope, and others refuse a scope that they do not know.
    const asksForGroups = oidcGroups.length > 0 && provider.serverMetadata().scopes_supported?.includes('groups')
    const url = oidc.buildAuthorizationUrl(provider, {
      redirect_uri: redirectUri(publicUrl),
      scope: `openid email profile${asksForGroups ? ' groups' : ''}`,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      state: digest(`state ${verifier}`),
      nonce: digest(`nonce ${verifier}`),
      ...(isRetry && { prompt: 'login' }),
    })
    return { url: url.href, verifier }
  })
}

/** Trades the code in `query` for the account that signed in at the provider. */
export function finishAtProvider(
  context: Context,
  publicUrl: string,
  verifier: string,
  query: string,
): Promise<Account> {
  return withProvider(context, async (provider, { oidcGroupsClaim }) => {
    const returnedTo = Object.assign(new URL(redirectUri(publicUrl)), { search: query })
    const tokens = await oidc.authorizationCodeGrant(provider, returnedTo, {
      pkceCodeVerifier: verifier,
      expectedState: digest(`state ${verifier}`),
      expectedNonce: digest(`nonce ${verifier}`),
    })
    // With an expected nonce, the library refuses a reply that has no ID token.
    const idToken = tokens.claims() as oidc.IDToken
    // A provider may put the email and the groups in the ID token, at this endpoint, or in both.
    const hasUserInfo = provider.serverMetadata().userinfo_endpoint !== undefined
    const userInfo = hasUserInfo ? await oidc.fetchUserInfo(provider, tokens.access_token, idToken.sub) : {}
    return accountOf(idToken, userInfo, oidcGroupsClaim)
  })
}

/** Sign-ins are rare, so each step reads the provider's settings and keys anew. A rotated key then works at once. */
async function withProvider<T>(
  context: Context,
  work: (provider: oidc.Configuration, policy: Policy) => Promise<T>,
): Promise<T> {
  const policy = context.policy()
  const { oidcIssuer, oidcClientId = '', oidcClientSecret = '' } = policy
  if (!oidcIssuer)
    throw new Refusal('bad_request', 'This server has no identity provider. Ask an owner for a sign-in link.')
  const authenticate: oidc.ClientAuth = (server, ...request) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post')
    return (takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(oidcClientSecret)(server, ...request)
  }
  const execute = [oidc.enableNonRepudiationChecks]
  if (isLoopback(oidcIssuer)) execute.push(oidc.allowInsecureRequests)
  try {
    const options = { execute, timeout: timeoutSeconds }
    return await work(await oidc.discovery(new URL(oidcIssuer), oidcClientId, undefined, authenticate, options), policy)
  } catch (error) {
    const refusal = refusalFor(error, new URL(oidcIssuer).host)
    context.log.warn({ cause: refusal.message }, 'A sign-in through the identity provider failed')
    throw refusal
  }
}

// A reply that stalls or breaks off after its headers is a parse error to the library.
const outageCodes = [
  'OAUTH_TIMEOUT',
  'OAUTH_PARSE_ERROR',
  'OAUTH_RESPONSE_IS_NOT_CONFORM',
  'OAUTH_RESPONSE_IS_NOT_JSON',
]

/** Only codes and the library's own messages are passed on, because the other fields of its errors can hold tokens. */
function refusalFor(error: unknown, host: string): Refusal {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError) {
    const code = /^\w{1,40}$/.test(error.error) ? error.error : 'no reason'
    return new Refusal('unauthorized', `${host} refused the sign-in (${code}). ${advice.get(code) ?? 'Try again.'}`)
  }
  if (error instanceof oidc.WWWAuthenticateChallengeError) {
    return new Refusal('unauthorized', `${host} refused this server. ${advice.get('invalid_client')}`)
  }
  const cause = messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error)
  if (error instanceof oidc.ClientError && !outageCodes.includes(error.code ?? '')) {
    return new Refusal(
      'unauthorized',
      `The answer of ${host} cannot be trusted: ${cause}. Try again, or tell an owner.`,
    )
  }
  return new Refusal(
    'unavailable',
    `The identity provider at ${host} is not answering properly (${cause}). Try again later. ` +
      'Meanwhile, "planhouse login" on the server still makes a sign-in link.',
  )
}

const advice = new Map([
  ['invalid_grant', 'Its code was used already, or has expired. Sign in again.'],
  ['invalid_client', 'An owner should check PLANHOUSE_OIDC_CLIENT_ID and PLANHOUSE_OIDC_CLIENT_SECRET.'],
  ['access_denied', 'It was cancelled, or your account may not use Planhouse.'],
])
