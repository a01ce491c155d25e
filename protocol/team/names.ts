import * as v from 'valibot'

export const maxNameLength = 80

/** What a person, device or Project is called. */
export const Name = v.pipe(
  v.string('must be a string'),
  v.trim(),
  v.normalize(),
  v.nonEmpty('must not be blank'),
  v.maxLength(maxNameLength, `must be at most ${maxNameLength} characters long`),
  v.regex(/^[^\p{Cc}\p{Surrogate}\u202a-\u202e\u2066-\u2069]*$/u, 'must be one line, without control characters'),
)

export const Email = v.pipe(
  v.string('must be a string'),
  v.trim(),
  v.maxLength(254, 'must be at most 254 characters long'),
  v.rfcEmail('must be an email address'),
  // This comes last, because it would turn the Kelvin sign in another address into a "k".
  v.toLowerCase(),
)

export const Id = v.pipe(v.string('must be a string'), v.uuid('must be a UUID'), v.toLowerCase())
