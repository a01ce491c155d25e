ALTER TABLE "discarded_ledgers" RENAME TO "discarded_generations";--> statement-breakpoint
ALTER TABLE "discarded_generations" RENAME CONSTRAINT "discarded_ledgers_pkey" TO "discarded_generations_pkey";--> statement-breakpoint
ALTER TABLE "discarded_generations" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "projects" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "usage_blocks" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "usage_boundaries" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "usage_days" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "usage_spans" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "usage_ties" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "export_parcels" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "export_payloads" RENAME COLUMN "ledger" TO "generation";--> statement-breakpoint
ALTER TABLE "usage_blocks" RENAME CONSTRAINT "usage_blocks_ledger_id_pk" TO "usage_blocks_generation_id_pk";--> statement-breakpoint
ALTER TABLE "usage_days" RENAME CONSTRAINT "usage_days_ledger_day_pk" TO "usage_days_generation_day_pk";--> statement-breakpoint
ALTER TABLE "usage_spans" RENAME CONSTRAINT "usage_spans_ledger_figure_first_last_superseded_pk" TO "usage_spans_generation_figure_first_last_superseded_pk";--> statement-breakpoint
ALTER TABLE "usage_ties" RENAME CONSTRAINT "usage_ties_ledger_tie_block_pk" TO "usage_ties_generation_tie_block_pk";--> statement-breakpoint
ALTER TABLE "export_payloads" RENAME CONSTRAINT "export_payloads_ledger_block_pk" TO "export_payloads_generation_block_pk";--> statement-breakpoint
ALTER INDEX "boundaries_by_ledger" RENAME TO "boundaries_by_generation";--> statement-breakpoint
ALTER SEQUENCE "projects_ledger_seq" RENAME TO "projects_generation_seq";--> statement-breakpoint
CREATE TABLE "decisions" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"position" bigserial NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"kind" text NOT NULL,
	"subject" text NOT NULL,
	"details" jsonb NOT NULL
);
--> statement-breakpoint
CREATE INDEX "decisions_by_subject" ON "decisions" USING btree ("subject");
