import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import { outbox } from '../../exporters/outbox/outbox.ts'
import { version } from '../../package.json'
import { messageOf } from '../../protocol/errors.ts'
import { type RunningServer, startServer } from '../../server/start.ts'
import { configJsonSchema } from '../config/json-schema.ts'
import { type Config, type ConfigFlags, loadConfig } from '../config/load.ts'
import { settingKeys, settings } from '../config/settings.ts'
import { openAfterImport } from '../import/at-start.ts'
import { offerFirstSignIn } from './first-sign-in.ts'
import { announceLocalServer, directUrl } from './local-server.ts'
import { createLog } from './log.ts'
import { keepSidecar } from './sidecar.ts'
import { stopSignal } from './stop-signal.ts'

/** Runs until SIGTERM or SIGINT. `buildFolder` holds the built pages and the migrations. */
export async function serve(flags: ConfigFlags & { exporters: boolean }, buildFolder: string): Promise<void> {
  const config = loadConfig(process.env, flags)
  const { values } = config
  const home = config.home.value
  const log = await createLog(values)

  const signal = stopSignal('disconnect')
  if (signal.aborted) return
  const stopped = once(signal, 'abort')

  const place = { url: values.databaseUrl, home, migrationsFolder: join(buildFolder, 'migrations') }
  const localInvite = randomUUID()
  const starting = startServer({
    ...values,
    policy: values,
    outbox,
    version,
    localInvite,
    databaseHome: values.databaseUrl ? undefined : home,
    log,
    webFolder: join(buildFolder, 'web'),
    configSchema: configJsonSchema(),
    now: () => new Date(),
    openDatabase: () => openAfterImport({ place, settings: values, log, signal }),
  }).catch((error) => {
    if (!signal.aborted) throw error
  })
  process.on(
    'SIGHUP',
    () => void starting.then((server) => server && reload(server, config, flags, log)).catch(() => {}),
  )
  const server = await starting
  if (!server) return

  const withdraw = await announceLocalServer(home, {
    url: values.publicUrl,
    directUrl: directUrl(values),
    hasDatabaseUrl: values.databaseUrl !== undefined,
    hasSidecar: flags.exporters,
    localInvite,
  })
  const database = values.databaseUrl ? 'DATABASE_URL' : join(home, 'postgres')
  log.info({ url: values.publicUrl, version, database }, `Planhouse is serving at ${values.publicUrl}`)
  const sidecarEnded = flags.exporters && keepSidecar(buildFolder, flags.config, log, signal)
  await offerFirstSignIn(server.store, values.publicUrl, log)
  await stopped
  log.info('Stopping: finishing the requests in flight')
  await withdraw()
  await sidecarEnded
  await server.stop()
  log.info('Stopped')
  // After an outage the job queue may have a timer of up to a minute that it does not cancel.
  setTimeout(() => process.exit(), 500).unref()
}

async function reload(server: RunningServer, started: Config, flags: ConfigFlags, log: Logger): Promise<void> {
  let next: Config['values']
  try {
    next = loadConfig(process.env, flags).values
  } catch (error) {
    log.error({ cause: messageOf(error) }, 'Not reloaded; the last valid settings stay')
    return
  }
  const waiting = settingKeys.filter(
    (key) => settings[key].needsRestart && !isDeepStrictEqual(next[key], started.values[key]),
  )
  if (waiting.length > 0) log.warn({ settings: waiting }, 'These settings change only at a restart')
  log.level = next.logLevel
  await server.setPolicy(next).then(
    () => log.info('Settings reloaded'),
    (error) => log.error({ cause: messageOf(error) }, 'Settings reloaded, but stored expiries were not; reload again'),
  )
}
