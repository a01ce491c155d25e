import { Failure } from '../protocol/errors.ts'

// The options whose value may rightly hold an "@", such as `?user=ada@example.com`.
const optionsWithAt = /([?&])(?:user|password|dbname|host|application_name|options|ssl\w+)=[^&]*/g
const hostAndPort = /^(?:\[[^\]]*\]|[^:]*)(?::\d*)?$/

/**
 * Refuses a URL whose password the driver would cut at a "/" or "?". It would take a part of the password for the host
 * or the database, look that up, and quote it in its errors. An "@" or "#" in a password needs no escape.
 */
export function checkUrl(url: string): void {
  const [, authority = '', rest = ''] = /:\/\/([^/?]*)(.*)/s.exec(url) ?? []
  const hosts = authority.slice(authority.lastIndexOf('@') + 1).split(',')
  if (hosts.every((host) => hostAndPort.test(host)) && !rest.replace(optionsWithAt, '$1').includes('@')) return
  throw new Failure(
    'bad_config',
    'DATABASE_URL does not have the form postgres://user:password@host:port/database. In the password, write "/" as ' +
      '%2F and "?" as %3F, or leave it out and set PGPASSWORD. In the name of the database, write "@" as %40.',
  )
}

/** Whether the URL or libpq's variables say how to use TLS. */
export function choosesTls(url: string, env: NodeJS.ProcessEnv): boolean {
  return /[?&]ssl(?:mode|rootcert|cert|key)?=/.test(url) || Boolean(env.PGSSLMODE || env.PGSSL)
}
