CREATE TABLE "attachments" (
	"space_id" uuid NOT NULL,
	"id" text NOT NULL,
	"ciphertext" text NOT NULL,
	CONSTRAINT "attachments_space_id_id_pk" PRIMARY KEY("space_id","id"),
	CONSTRAINT "attachments_space_id_spaces_id_fk" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE cascade
);
