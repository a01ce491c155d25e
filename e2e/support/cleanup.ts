import { afterAll } from 'vitest'
import { cleanUp } from '../../bench/support/cleanup.ts'

export { atEnd, tempFolder } from '../../bench/support/cleanup.ts'

afterAll(cleanUp)
