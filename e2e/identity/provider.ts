// A real OpenID Connect provider on loopback, whose login page asks only for an account's id.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { decodeJwt, exportJWK, generateKeyPair, SignJWT } from 'jose'
import Provider from 'oidc-provider'
import { button } from '../console/console.ts'
import { atEnd } from '../support/cleanup.ts'

export async function newKey() {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true })
  return { privateKey, kid: randomUUID() }
}

/** `accounts` holds claims by id. Setting `forge` changes the claims of ID tokens, and `forgingKey` their signature. */
export async function startProvider(...publicUrls) {
  const server = createServer((request, response) => {
    if (provider.isDown) return request.socket.destroy()
    provider.requests.push(`${request.url} ${JSON.stringify(request.headers)}`)
    return request.url.startsWith('/login/') ? logIn(request, response) : provider.oidc.callback()(request, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => server.close().closeAllConnections())
  // Another host than the server's, so that browsers treat the way back as coming from another site.
  const issuer = `http://localhost:${server.address().port}`
  const client = { client_id: 'planhouse', client_secret: randomUUID() }
  const env = {
    PLANHOUSE_OIDC_ISSUER: issuer,
    PLANHOUSE_OIDC_CLIENT_ID: client.client_id,
    PLANHOUSE_OIDC_CLIENT_SECRET: client.client_secret,
  }
  const provider = { issuer, env, accounts: {}, requests: [], rotateKeys }

  async function rotateKeys() {
    const key = await newKey()
    provider.oidc = new Provider(issuer, {
      clients: [{ ...client, redirect_uris: publicUrls.map((url) => `${url}/sign-in`) }],
      jwks: { keys: [{ ...(await exportJWK(key.privateKey)), kid: key.kid }] },
      cookies: { keys: [randomUUID()] },
      claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      interactions: { url: (_, { uid }) => `/login/${uid}` },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...provider.accounts[sub], sub }) }),
    })
    provider.oidc.use(async (context, next) => {
      await next()
      if (!context.body?.id_token || !(provider.forge || provider.forgingKey)) return
      context.body.id_token = await new SignJWT({ ...decodeJwt(context.body.id_token), ...provider.forge })
        .setProtectedHeader({ alg: 'RS256', kid: key.kid })
        .sign((provider.forgingKey ?? key).privateKey)
    })
  }

  async function logIn(request, response) {
    if (request.method === 'GET') {
      response.setHeader('content-type', 'text/html')
      return response.end('<form method="post"><label>Account <input name="id"></label><button>Log in</button></form>')
    }
    const accountId = new URLSearchParams(await text(request)).get('id')
    const { params } = await provider.oidc.interactionDetails(request, response)
    const grant = new provider.oidc.Grant({ accountId, clientId: client.client_id })
    grant.addOIDCScope(params.scope)
    const result = { login: { accountId }, consent: { grantId: await grant.save() } }
    await provider.oidc.interactionFinished(request, response, accountId ? result : { error: 'access_denied' })
  }

  await rotateKeys()
  return provider
}

export async function logInAtProvider(page, account) {
  await page.getByLabel('Account').fill(account)
  await button(page, 'Log in').click()
}
