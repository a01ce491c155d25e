import { join } from 'node:path'
import { openForSidecar } from '../../db/open.ts'
import { approveBundled } from '../../exporters/packages/bundled.ts'
import { runSidecar } from '../../exporters/sidecar.ts'
import { Failure } from '../../protocol/errors.ts'
import { type ConfigFlags, loadConfig } from '../config/load.ts'
import { createLog } from '../serve/log.ts'
import { stopSignal } from '../serve/stop-signal.ts'
import { hostOf } from './host.ts'

/** Runs until SIGTERM or SIGINT or, under `serve`, until that is gone. */
export async function run(flags: ConfigFlags, buildFolder: string): Promise<void> {
  const signal = stopSignal('disconnect')
  // The channel tells only of the parent's end, and must not keep this process from its own.
  process.channel?.unref()
  // A reload is for the server, but may be sent to the whole group.
  process.on('SIGHUP', () => {})
  const isUnderServe = process.send !== undefined
  if (isUnderServe && !process.connected) return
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
    await host.readKey()
    await approveBundled(host.sql, buildFolder, host.now())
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
