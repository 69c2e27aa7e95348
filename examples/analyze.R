# Summarizes a talkspan report in base R: Rscript analyze.R REPORT_DIRECTORY
report_directory <- commandArgs(trailingOnly = TRUE)[1]

# An empty cell is unknown, and a name such as 007 or NA must stay text.
read_table <- function(name) {
  read.csv(file.path(report_directory, name), colClasses = c(participant = "character"), na.strings = "",
           encoding = "UTF-8")
}

# Conversation minutes per analyzed hour, over the days with at least 8 analyzed hours.
daily <- subset(read_table("daily.csv"), heard_minutes >= 8 * 60)
totals <- aggregate(cbind(conversation_minutes, heard_minutes) ~ participant, daily, sum)
cat(sprintf("%s: %.2f min of conversation an hour\n", totals$participant,
            60 * totals$conversation_minutes / totals$heard_minutes), sep = "")

# The correlation of a survey's mood with conversation before the prompt, where most of that time was analyzed.
segments <- subset(read_table("segments.csv"), analyzed_fraction >= 0.5)
cat(sprintf("mood and conversation: r = %.3f, n = %d\n",
            cor(segments$mood, segments$conversation_minutes / segments$heard_minutes), nrow(segments)))
