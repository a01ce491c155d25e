#!/usr/bin/env node
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Failure, hasCode } from '../protocol/errors.ts'
import { createProgram } from './program.ts'
import { printNote } from './terminal.ts'

// A reader that closes the pipe early, as in `planhouse pull … | head`, is not an error.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? undefined : 1))
// Node ignores this signal, so that a write past a file size limit is an error. write-file-atomic would make it fatal.
process.on('SIGXFSZ', () => {})

createProgram(dirname(fileURLToPath(import.meta.url)))
  .parseAsync()
  .catch((error) => {
    printNote(`planhouse: ${error instanceof Failure ? error.message : error.stack}`)
    process.exitCode = 1
  })
