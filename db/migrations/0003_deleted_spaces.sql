CREATE TABLE "deleted_spaces" (
	"id" uuid PRIMARY KEY NOT NULL
);
