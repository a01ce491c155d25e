import { once } from 'node:events'
import { createServer, request as forward } from 'node:http'
import { newPage } from '../support/browser.ts'
import { atEnd } from '../support/cleanup.ts'
import { createLaptop, freePort, serve } from '../support/processes.ts'
import { logInAtProvider, startProvider } from './provider.ts'

/** Two servers under a sub-path, behind a proxy that takes turns between them, and their identity provider. */
export async function givenTeamWithProvider(env) {
  const port = await freePort()
  const url = `http://127.0.0.1:${port}/team/plans`
  const provider = await startProvider(url)
  const shared = { PLANHOUSE_PUBLIC_URL: url, PLANHOUSE_LOG_LEVEL: 'debug', ...provider.env, ...env }
  const first = await serve(shared)
  const servers = [first, await serve({ ...shared, DATABASE_URL: first.env.DATABASE_URL })]
  const requests = []
  const proxy = createServer((request, response) => {
    const { method, headers } = request
    const turn = requests.push(`${request.url} ${JSON.stringify(headers)}`) % servers.length
    const forwarded = forward(servers[turn].url + request.url, { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers))
    })
    request.pipe(forwarded.on('error', () => response.destroy()))
  })
  await once(proxy.listen(port, '127.0.0.1'), 'listening')
  atEnd(() => proxy.close().closeAllConnections())

  /** Signs a new browser in as that account. `page.outcome` is the console's account line, or else the refusal. */
  async function signIn(account, claims) {
    if (claims) provider.accounts[account] = claims
    const page = await newPage()
    await page.goto(`${url}/console`)
    await page.getByRole('button', { name: /^Sign in with/ }).click()
    await logInAtProvider(page, account)
    return Object.assign(page, { outcome: await outcomeOn(page) })
  }
  return { url, provider, servers, requests, signIn, owner: createLaptop(first.env) }
}

export const outcomeOn = (page) => page.locator('.account .hint, [role=alert]').first().textContent()

export const verified = (name, email) => ({ name, email, email_verified: true })
