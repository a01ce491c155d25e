import { type Logger, pino } from 'pino'
import type { Settings } from '../config/settings.ts'

export async function createLog({ logLevel, logFormat }: Settings): Promise<Logger> {
  const options = { level: logLevel, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }
  if (logFormat === 'json' || (logFormat === 'auto' && !process.stdout.isTTY)) {
    return pino({ ...options, formatters: { level: (level) => ({ level }) } }, pino.destination({ sync: true }))
  }
  const { default: pretty } = await import('pino-pretty')
  return pino(options, pretty({ sync: true, singleLine: true, translateTime: 'SYS:HH:MM:ss', ignore: 'url,version' }))
}
