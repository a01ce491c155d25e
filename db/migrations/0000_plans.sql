CREATE TABLE "comments" (
	"id" uuid PRIMARY KEY NOT NULL,
	"space_id" uuid NOT NULL,
	"revision" integer NOT NULL,
	"ciphertext" text,
	"resolved" boolean NOT NULL,
	"link_id" uuid,
	"author_id" text,
	"request_id" uuid,
	"version" bigint NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL,
	"edited_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "links" (
	"id" uuid PRIMARY KEY NOT NULL,
	"space_id" uuid NOT NULL,
	"scope" text NOT NULL,
	"capability_hash" text NOT NULL,
	"label_ciphertext" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "known_scope" CHECK (scope in ('reviewer', 'maintainer'))
);
--> statement-breakpoint
CREATE TABLE "plan_storage" (
	"only_row" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"bytes" bigint NOT NULL,
	CONSTRAINT "one_row" CHECK (only_row)
);
--> statement-breakpoint
CREATE TABLE "revisions" (
	"space_id" uuid NOT NULL,
	"revision" integer NOT NULL,
	"payload_ciphertext" text NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "revisions_space_id_revision_pk" PRIMARY KEY("space_id","revision")
);
--> statement-breakpoint
CREATE TABLE "share_attempts" (
	"id" uuid PRIMARY KEY NOT NULL,
	"space_id" uuid,
	CONSTRAINT "share_attempts_space_id_unique" UNIQUE("space_id")
);
--> statement-breakpoint
CREATE TABLE "spaces" (
	"id" uuid PRIMARY KEY NOT NULL,
	"plan_id" text NOT NULL,
	"latest_revision" integer NOT NULL,
	"version" bigint NOT NULL,
	"comment_count" integer NOT NULL,
	"stored_bytes" bigint NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL,
	"closed_at" timestamp (3) with time zone,
	"retained_until" timestamp (3) with time zone,
	"fixed_expires_at" timestamp (3) with time zone
);
--> statement-breakpoint
ALTER TABLE "comments" ADD CONSTRAINT "comments_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "public"."spaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "links" ADD CONSTRAINT "links_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "public"."spaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "revisions" ADD CONSTRAINT "revisions_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "public"."spaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "share_attempts" ADD CONSTRAINT "share_attempts_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "public"."spaces"("id") ON DELETE set null ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "comments_by_change" ON "comments" USING btree ("space_id","version");--> statement-breakpoint
CREATE UNIQUE INDEX "comments_by_request" ON "comments" USING btree ("space_id","request_id") WHERE request_id is not null;--> statement-breakpoint
CREATE INDEX "links_by_space" ON "links" USING btree ("space_id");--> statement-breakpoint
INSERT INTO "plan_storage" ("bytes") VALUES (0);
