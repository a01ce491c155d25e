CREATE TABLE "imported_files" (
	"stamp" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "imported_spaces" (
	"space_id" uuid PRIMARY KEY NOT NULL,
	"origin" text NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "imported_spaces" ADD CONSTRAINT "imported_spaces_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "public"."spaces"("id") ON DELETE cascade ON UPDATE no action;