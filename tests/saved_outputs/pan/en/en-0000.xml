<author id="en-0000" lang="en" gender_txt="female" gender_img="female" gender_comb="female" />
