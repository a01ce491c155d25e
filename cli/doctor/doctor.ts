import { join } from 'node:path'
import type { Sql } from '../../db/connection.ts'
import { findReusableBytes } from '../../db/disk.ts'
import { withPass } from '../../db/monitoring/pass.ts'
import { type ConfigFlags, loadConfig } from '../config/load.ts'
import { directUrl, publicUrlOf, readServing } from '../serve/local-server.ts'
import type { Output } from '../terminal.ts'
import { checkDatabase, examineDatabase } from './database.ts'
import { checkDisk } from './disk.ts'
import { type Findings, summarize } from './findings.ts'
import { checkHttps } from './https.ts'
import { checkAddresses, checkBodyLimit, checkBuffering, checkHeaders } from './proxy.ts'
import { checkPublicUrl, type ServerAddresses } from './public-url.ts'
import { checkUpkeep } from './upkeep.ts'

/** Changes nothing, and reports what it can even if the server or the database is down. */
export async function doctor(flags: ConfigFlags, buildFolder: string): Promise<Output> {
  const config = loadConfig(process.env, flags)
  const { home, values } = config
  const serving = await readServing(home.value)
  const place = { publicUrl: publicUrlOf(config, serving), directUrl: serving?.directUrl ?? directUrl(values) }
  const isExternal = Boolean(values.databaseUrl ?? serving?.hasDatabaseUrl)
  const findings: Findings = { disk: await checkDisk(isExternal ? undefined : home.value) }
  const unusable = await examineDatabase({ url: values.databaseUrl, home: home.value, isExternal }, async (sql) => {
    const { isUsable, ...ofDatabase } = await checkDatabase(sql, join(buildFolder, 'migrations'))
    Object.assign(findings, ofDatabase)
    if (!isUsable) return
    if (!isExternal) findings.disk = await checkDisk(home.value, await findReusableBytes(sql))
    const { maxTotalBytes = values.maxTotalBytes, ...ofServing } = await checkServing(place, sql)
    Object.assign(findings, ofServing)
    Object.assign(findings, await checkUpkeep({ sql, now: () => new Date() }, maxTotalBytes))
  })
  if (unusable) findings.database = unusable
  findings.publicUrl ??= (await checkPublicUrl(place)).finding
  findings.https = await checkHttps(place.publicUrl)
  return summarize(findings)
}

/** Also returns the running server's storage limit, which this command's settings may not know. */
function checkServing(place: ServerAddresses, sql: Sql): Promise<Findings & { maxTotalBytes?: number }> {
  return withPass(sql, async (pass) => {
    const { finding, reached } = await checkPublicUrl(place, pass)
    if (!reached) return { publicUrl: finding }
    return {
      publicUrl: finding,
      headers: await checkHeaders(reached),
      buffering: await checkBuffering(reached),
      bodyLimit: await checkBodyLimit(reached),
      addresses: await checkAddresses(reached, sql),
      maxTotalBytes: reached.echo.maxTotalBytes,
    }
  })
}
