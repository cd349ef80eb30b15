static void run(const float *item)
{
@selector@
    kernlet_bag bag;
    kernlet_answer answer;
    check(kernlet_bag_begin(&bag, &model, scratch, @NAME@_SCRATCH_WORDS));
    /* An instrument would push each item as it is measured. */
    check(kernlet_bag_push(&bag, item, @NAME@_INPUTS));
    check(kernlet_bag_finish(&bag, @choice@, &answer));
    show(&answer);
}
