import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { openForSidecar } from '../../db/open.ts'
import type { Host } from '../../exporters/host.ts'
import { approveBundled } from '../../exporters/packages/bundled.ts'
import { runSidecar } from '../../exporters/sidecar.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { type ConfigFlags, loadConfig } from '../config/load.ts'
import { createLog } from '../serve/log.ts'
import { stopSignal } from '../serve/stop-signal.ts'
import { keepPulse } from '../sidecar-pulse.ts'
import { hostOf } from './host.ts'

/** Runs until SIGTERM or SIGINT or, under `serve`, until that is gone. */
export async function run(flags: ConfigFlags, buildFolder: string): Promise<void> {
  const signal = stopSignal('disconnect')
  // A reload is for the server, but may be sent to the whole group.
  process.on('SIGHUP', () => {})
  if (signal.aborted) return
  const isUnderServe = Boolean(process.env.STARTED_BY_PLANHOUSE_SERVE)
  const config = loadConfig(process.env, flags)
  const log = await createLog(config.values)
  const place = { url: config.values.databaseUrl, home: config.home.value }
  const database = await openForSidecar({
    ...place,
    migrationsFolder: join(buildFolder, 'migrations'),
    log,
    signal,
  }).catch((error) => {
    if (!signal.aborted) throw error
  })
  if (!database) return
  try {
    const host = hostOf(database.sql, config, log)
    await (isUnderServe ? waitForKey(host, signal) : host.readKey())
    if (signal.aborted) return
    await approveBundled(host.sql, buildFolder, host.now())
    if (!isUnderServe) keepPulse(host.sql)
    const tell = (message: string) => () => log[isUnderServe ? 'debug' : 'info'](message)
    signal.addEventListener('abort', tell('Stopping: finishing the calls in flight'))
    await runSidecar(host, signal, tell('The exporter sidecar is running'))
  } catch (error) {
    if (!isUnderServe || !(error instanceof Failure)) throw error
    log.error({ cause: error.message }, 'The exporter sidecar cannot run')
    process.exitCode = 1
  } finally {
    await database.close()
  }
}

/** Waiting here lets exports begin as soon as the owner has copied or replaced the key, before `serve` tries again. */
async function waitForKey({ readKey, log }: Host, signal: AbortSignal): Promise<void> {
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      await readKey()
      return
    } catch (error) {
      if (!hasCode(error, 'wrong_key')) throw error
      if (tries === 0) log.error({ cause: messageOf(error) }, 'The exporter sidecar cannot run')
      await sleep(2000, undefined, { signal }).catch(() => {})
    }
  }
}
