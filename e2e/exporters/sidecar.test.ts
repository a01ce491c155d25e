// The built sidecar and commands, on the machine's clock. Set TEST_SECOND_NODE to the path of another Node, such as
// 24 beside 20, to try the sandbox under that too.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { createServer as createSecureServer } from 'node:tls'
import { expect, onTestFinished, test } from 'vitest'
import { bundledSource, savePackage } from '../../db/exporters/packages.ts'
import { preparePackage } from '../../exporters/packages/prepare.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { selfSigned } from '../support/certificate.ts'
import { tempFolder } from '../support/cleanup.ts'
import { bin, createLaptop, serve } from '../support/processes.ts'
import { accepted, gate, numbered, range, relayPackage, startLiveWorld, startReceiver, writePackage } from './given.ts'

async function givenMachine(env) {
  const world = await startLiveWorld()
  const machine = createLaptop({ DATABASE_URL: world.databaseUrl, ...env })
  const startSidecar = async (node = process.execPath) => {
    const child = spawn(node, [bin, 'exporters', 'run'], { env: machine.env })
    const ended = once(child, 'exit')
    const stop = () => child.kill() && ended
    onTestFinished(stop)
    await once(child.stdout, 'data')
    return { child, ended, stop }
  }
  return { world, ...machine, startSidecar }
}

test.each([process.execPath, process.env.TEST_SECOND_NODE].filter(Boolean))(
  'under %s an exporter can read only its own package, and has only the variables for a CA and a proxy',
  async (node) => {
    const { world, env, startSidecar } = await givenMachine({
      NO_PROXY: '127.0.0.1',
      NODE_EXTRA_CA_CERTS: 'ca.pem',
      OTHER_SECRET: 'x',
    })
    const source = `import fs from 'node:fs'
      import { execFileSync } from 'node:child_process'
      import { Worker } from 'node:worker_threads'
      const tried = (work) => { try { work(); return 'allowed' } catch (error) { return error.code } }
      export async function deliver(_, { endpoint }) {
        const items = [{
          own: tried(() => fs.readFileSync(new URL('./package.json', import.meta.url))),
          key: tried(() => fs.readFileSync('${env.PLANHOUSE_HOME}/sidecar-key.json')),
          write: tried(() => fs.writeFileSync(new URL('./new', import.meta.url), '')),
          spawn: tried(() => execFileSync(process.execPath, ['-v'])),
          worker: tried(() => new Worker('', { eval: true })),
          variables: Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('__CF'))),
        }]
        return (await fetch(endpoint, { method: 'POST', body: JSON.stringify({ name: 'deliver', items }) })).json()
      }`
    await world.install(writePackage({ id: 'curious' }, { 'exporter.ts': source }))
    const { receiver } = await world.destination('curious', [await world.project(numbered(1))])
    await startSidecar(node)
    const variables = { NO_PROXY: '127.0.0.1', NODE_EXTRA_CA_CERTS: resolve('ca.pem') }
    const denied = 'ERR_ACCESS_DENIED'
    await expect
      .poll(() => receiver.offered)
      .toEqual([{ own: 'allowed', key: denied, write: denied, spawn: denied, worker: denied, variables }])
  },
)

test('SIGTERM lets the calls in flight finish, and a destination that hangs holds up no other', async () => {
  const { world, startSidecar } = await givenMachine()
  const project = await world.project()
  const [slow, quick] = [await world.destination('stock', [project]), await world.destination('stock', [project])]
  const held = gate()
  slow.receiver.deliver = held.wait
  const { child, ended } = await startSidecar()
  await project.add(...numbered(40))
  await held.reached
  await expect.poll(() => quick.status()).toMatchObject({ accepted: 40 })
  child.kill()
  await once(child.stdout, 'data')
  held.open(accepted)
  expect(await ended).toEqual([0, null])
  expect(await slow.status()).toMatchObject({ accepted: 16, pending: 24, hasSidecar: false })
})

test('a read-back that hangs holds up no send', async () => {
  const { world, startSidecar } = await givenMachine()
  const project = await world.project(numbered(1))
  const { receiver, status } = await world.destination('reader', [project])
  const reading = gate()
  receiver.confirm = reading.wait
  await startSidecar()
  await reading.reached
  await project.add(...numbered(1, 2))
  await expect.poll(receiver.tokens).toEqual([1, 2])
  // Had the send waited for the read's deadline, this answer would be lost.
  receiver.confirm = () => ({ status: 'not_found_yet' })
  reading.open({ status: 'present' })
  await expect.poll(status).toMatchObject({ confirmed: 1, accepted: 1 })
})

test('two sidecars make one call at a time, and one goes on when the other is killed in the middle of a send', async () => {
  const { world, startSidecar } = await givenMachine()
  const project = await world.project(numbered(20))
  const { receiver, status, post } = await world.destination('batcher', [project])
  const held = gate()
  receiver.batch = held.wait
  const first = await startSidecar()
  await held.reached
  const second = await startSidecar()
  first.child.kill('SIGKILL')
  await first.ended
  // By the time that the second has answered this, it has seen the call in flight.
  expect(await post('test')).toMatchObject({ ok: true })
  expect(receiver.tokens()).toEqual(range(16))

  let [calls, mostCalls] = [0, 0]
  receiver.batch = async () => {
    mostCalls = Math.max(mostCalls, ++calls)
    await status()
    calls--
    return accepted
  }
  await startSidecar()
  // Stands in for the 45 seconds after which a call is taken for lost.
  await world.sql`update export_outbox set due_at = now() where state = 'sending'`
  for (const from of range(10, 0)) await project.add(...numbered(50, 21 + 50 * from))
  await expect.poll(status).toMatchObject({ pending: 0, accepted: 504, unconfirmed: 16 })
  expect(receiver.tokens()).toEqual(range(520))
  expect(mostCalls).toBe(1)
  await second.stop()
  await expect.poll(status).toMatchObject({ hasSidecar: true })
})

test('after an upgrade the new bundled exporter is approved, and takes over the credentials and the backlog', async () => {
  const { world, startSidecar } = await givenMachine()
  await (await startSidecar()).stop()
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const { id, credentials } = langfuse.project
  const { status } = await world.destination('langfuse', [await world.project(numbered(20))], {
    endpoint: langfuse.url,
    externalProject: id,
    credentials,
  })
  const bundled = async () => (await world.owner.get('/exporters')).exporters.find((it) => it.id === 'langfuse')
  const { digest } = await bundled()
  const older = await preparePackage(relayPackage('langfuse', ['deliver']))
  await savePackage(world.sql, { ...older, source: bundledSource }, new Date())
  expect(await bundled()).toMatchObject({ digest: older.digest })
  expect(await status()).toMatchObject({ pending: 20 })

  await startSidecar()
  await expect.poll(status).toMatchObject({ confirmed: 20 })
  expect(await bundled()).toMatchObject({ digest, source: bundledSource })
  expect(langfuse.project.spans).toHaveLength(20)
})

test('an owner runs a destination from the command line, with the sidecar inside serve', async () => {
  const { world, env, run, json } = await givenMachine({ TOKEN: 'sk-very-secret' })
  const [project, later] = [await world.project(numbered(3)), await world.project(numbered(1, 4))]
  const receiver = await startReceiver()
  const server = await serve(env, [])
  const add = ['destinations', 'add', 'Team', '--exporter', 'keyed', '--endpoint', receiver.url, '--local-endpoint']
  add.push('--external-project', 'x', '--project', project.journal.name, '--include-history', '--credential')
  const refused = await run(...add, 'token=sk-very-secret')
  expect(refused.code).toBe(1)
  expect(refused.stderr).not.toContain('sk-very-secret')
  await json(...add, 'token=TOKEN')
  await expect.poll(receiver.tokens).toEqual(range(3))
  expect(receiver.calls[0].context.credentials).toEqual({ token: 'sk-very-secret' })
  expect(await json('destinations', 'test', 'team')).toEqual({ ok: true, checked: false })
  expect((await run('destinations', 'status')).stdout).toMatch(/All +0 +3 +0 +0 +0\n.*Not exported: 1 project/s)

  // Without a terminal there is nobody to ask, and the saved ones must stay.
  expect((await run('destinations', 'update', 'Team', '--ask-credentials')).code).toBe(1)
  await json('destinations', 'update', 'Team', '--person', 'ada', '--include-history')
  await expect.poll(receiver.tokens).toEqual(range(4))
  expect(receiver.calls.at(-1).context.credentials).toEqual({ token: 'sk-very-secret' })
  await json('destinations', 'update', 'Team', '--withdraw', later.id, '--yes')
  const move = ['destinations', 'update', 'Team', '--endpoint', `${receiver.url}moved`, '--local-endpoint', '--yes']
  move.push('--credential', 'token=TOKEN')
  expect(await run(...move)).toMatchObject({ code: 1, stderr: expect.stringMatching(/--same-place.*--another-place/s) })
  expect(await json(...move, '--carry-over')).toMatchObject({ dropped: 0 })
  expect(await json('destinations', 'status')).toMatchObject([{ accepted: 4 }])
  expect((await run('destinations', 'revoke', 'Team')).code).toBe(1)
  expect(await json('destinations', 'revoke', 'Team', '--yes')).toMatchObject({ wasInFlight: false })
  expect(await json('destinations', 'status')).toEqual([])
  const { code, stdout, stderr } = await server.stop()
  expect(code).toBe(0)
  expect(stdout + stderr).not.toContain('sk-very-secret')
}, 180_000)

test('the sidecar starts again if it is killed, and ends with a serve that is', async () => {
  const { world, env } = await givenMachine({ TMPDIR: tempFolder() })
  const project = await world.project(numbered(1))
  const { status } = await world.destination('stock', [project])
  const server = await serve(env, [])
  await expect.poll(status).toMatchObject({ accepted: 1 })
  process.kill(Number(execFileSync('pgrep', ['-P', String(server.child.pid)])), 'SIGKILL')
  await project.add(...numbered(1, 2))
  await expect.poll(status).toMatchObject({ accepted: 2 })
  await server.stop('SIGKILL')
  expect(await status()).toMatchObject({ hasSidecar: false })
})

test('a sidecar with another key refuses to start, until rekey makes that the key and drops the credentials', async () => {
  const { world, env, startSidecar } = await givenMachine()
  await (await startSidecar()).stop()
  expect(statSync(join(env.PLANHOUSE_HOME, 'sidecar-key.json')).mode & 0o777).toBe(0o600)
  const { status } = await world.destination('keyed', [], { credentials: { token: 't' } })
  const other = createLaptop({ DATABASE_URL: world.databaseUrl })
  expect(await other.run('exporters', 'run')).toMatchObject({ code: 1, stderr: expect.stringMatching(/rekey/) })
  await other.json('exporters', 'rekey', '--yes')
  expect(await status()).toMatchObject({ problem: 'credentials_needed' })
  const { output } = other.start('exporters', 'run')
  await expect.poll(() => output.stdout).toContain('is running')
})

test('no command puts a key on a server that leaves exports to others, but a sidecar on its home has one', async () => {
  const { env } = await serve()
  const keyFile = join(env.PLANHOUSE_HOME, 'sidecar-key.json')
  const { run, start, json } = createLaptop(env)
  const add = 'destinations add lf --exporter langfuse --endpoint https://langfuse.example --external-project p'
  for (const command of ['exporters rekey --yes', `${add} --all-projects`]) {
    expect(await run(...command.split(' '))).toMatchObject({ code: 1, stderr: expect.stringMatching(/--no-exporters/) })
  }
  expect(existsSync(keyFile)).toBe(false)

  const sidecar = start('exporters', 'run')
  await expect.poll(() => sidecar.output.stdout).toContain('is running')
  await sidecar.stop()
  await json('exporters', 'rekey', '--yes')
  rmSync(keyFile)
  await createLaptop({ ...env, PLANHOUSE_SIDECAR_KEY_FILE: keyFile }).json('exporters', 'rekey', '--yes')
  expect(existsSync(keyFile)).toBe(true)
})

test('Test connection names an untrusted certificate, and passes once the sidecar has the CA', async () => {
  const { key, cert } = selfSigned()
  const pem = { key: readFileSync(key), cert: readFileSync(cert) }
  const server = createSecureServer(pem, (socket) => socket.on('error', () => {}))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const { world, env, startSidecar } = await givenMachine()
  const { post } = await world.destination('stock', [], { endpoint: `https://127.0.0.1:${server.address().port}` })
  const sidecar = await startSidecar()
  expect(await post('test')).toMatchObject({ ok: false, code: 'tls_untrusted' })
  await sidecar.stop()
  env.NODE_EXTRA_CA_CERTS = cert
  await startSidecar()
  expect(await post('test')).toMatchObject({ ok: true })
})

test('an exporter in a busy loop does not outlive a sidecar that is killed', async () => {
  const { world, startSidecar } = await givenMachine()
  const source = `export async function deliver(_, { endpoint }) {
    const items = [{ pid: process.pid, folder: process.cwd() }]
    await fetch(endpoint, { method: 'POST', body: JSON.stringify({ name: 'deliver', items }) })
    for (;;);
  }`
  await world.install(writePackage({ id: 'spinning' }, { 'exporter.ts': source }))
  const { receiver } = await world.destination('spinning', [await world.project(numbered(1))])
  const { child } = await startSidecar()
  await expect.poll(() => receiver.offered).toHaveLength(1)
  const [{ pid, folder }] = receiver.offered
  // A process that has ended stays listed, as Z, until it is reaped.
  const state = () => spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim()
  await expect.poll(state).toMatch(/^R/)
  child.kill('SIGKILL')
  await expect.poll(state).toMatch(/^Z?$/)
  await expect.poll(() => existsSync(folder)).toBe(false)
})
