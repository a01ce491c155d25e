import { type Logger, pino } from 'pino'
import type { Settings } from '../config/settings.ts'

export async function createLog({ logLevel, logFormat }: Settings): Promise<Logger> {
  const options = { level: logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }
  if (logFormat === 'json' || (logFormat === 'auto' && !process.stdout.isTTY)) {
    // A log file on a full disk must not end the server.
    const destination = pino.destination({ sync: true, maxLength: 1024 * 1024 }).on('error', () => {})
    return pino({ ...options, formatters: { level: (level) => ({ level }) } }, destination)
  }
  const { default: pretty } = await import('pino-pretty')
  return pino(options, pretty({ sync: true, singleLine: true, translateTime: 'SYS:HH:MM:ss', ignore: 'url,version' }))
}
