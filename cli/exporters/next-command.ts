// The commands that `destinations status` and `doctor` tell an owner to run.
import { pauseAdvice } from '../../protocol/exporters/advice.ts'
import type { Destination } from '../../protocol/exporters/console.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'

export function destinationCommand(verb: string, name: string): string {
  return `planhouse destinations ${verb} ${shellWord(name)}`
}

export function pauseCommand(name: string, code: string): string {
  return {
    install: 'planhouse exporters install SOURCE',
    credentials: `${destinationCommand('update', name)} --ask-credentials`,
    address: `${destinationCommand('update', name)} --endpoint URL --external-project PROJECT --same-place`,
    resume: destinationCommand('resume', name),
  }[pauseAdvice(code).remedy]
}

export function concernCommands({ name, concerns, resendable, resending }: Destination): string {
  const resend = destinationCommand('resend', name)
  const isReadFailing = concerns.some(({ kind }) => kind === 'read_back_failing')
  const lines = [
    resendable > 0 && `To send again what may be lost: ${resend}`,
    isReadFailing &&
      `Reading back goes on by itself once its cause is mended. To try now: ${destinationCommand('resume', name)}`,
    isReadFailing && resendable + resending > 0 && `To resend without waiting for it: ${resend} --without-read-back`,
    concerns.length > Number(isReadFailing) && `To leave the items as they are: ${destinationCommand('dismiss', name)}`,
  ]
  return lines.filter(Boolean).join('\n')
}
