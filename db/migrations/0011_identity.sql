ALTER TABLE "people" ADD COLUMN "role" text DEFAULT 'member' NOT NULL;--> statement-breakpoint
ALTER TABLE "people" ADD COLUMN "email" text;--> statement-breakpoint
ALTER TABLE "people" ADD COLUMN "is_self_added" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "people" ADD CONSTRAINT "known_person_role" CHECK (role in ('owner', 'viewer', 'member'));--> statement-breakpoint
-- Each person gets the highest role of their live sign-ins and unused sign-in links. "owner" sorts before "viewer".
UPDATE "people" SET "role" = "held"."role" FROM (
	SELECT "person_id", min("role") AS "role" FROM (
		SELECT "person_id", "role" FROM "sign_ins" WHERE "ended_at" IS NULL AND "expires_at" > now()
		UNION ALL
		SELECT "person_id", "grants" FROM "one_time_links" WHERE "grants" <> 'device' AND "expires_at" > now()
	) AS "live" GROUP BY "person_id"
) AS "held" WHERE "held"."person_id" = "people"."id";--> statement-breakpoint
ALTER TABLE "sign_ins" ALTER COLUMN "role" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "one_time_links" DROP CONSTRAINT "known_grant";--> statement-breakpoint
ALTER TABLE "one_time_links" ADD CONSTRAINT "known_grant" CHECK (grants in ('owner', 'viewer', 'person', 'device'));--> statement-breakpoint
CREATE TABLE "identities" (
	"issuer" text NOT NULL,
	"subject" text NOT NULL,
	"person_id" uuid NOT NULL,
	CONSTRAINT "identities_issuer_subject_pk" PRIMARY KEY("issuer","subject"),
	CONSTRAINT "identities_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "people"("id")
);--> statement-breakpoint
CREATE TABLE "connect_requests" (
	"id" uuid PRIMARY KEY NOT NULL,
	"code" text NOT NULL,
	"device_name" text NOT NULL,
	"address" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "connect_requests_code_unique" UNIQUE("code")
);--> statement-breakpoint
CREATE TABLE "report_tokens" (
	"id" uuid PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"person_id" uuid,
	"created_at" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"last_used_at" timestamp (3) with time zone,
	CONSTRAINT "report_tokens_person_id_people_id_fk" FOREIGN KEY ("person_id") REFERENCES "people"("id")
);--> statement-breakpoint
CREATE TABLE "provider_holds" (
	"since" timestamp (3) with time zone NOT NULL
);
